import { dirname, join } from 'node:path';
import { type BackingDescriptor, filled } from '../descriptor.js';
import { createFolderBoard } from './card-folder.js';
import { FilesBacking } from './files-backing.js';
import { folderRecovery } from './folder-write.js';
import { mergingFolder } from './merge-folder.js';

const DEFAULT_FOLDER = 'board';

export const files: BackingDescriptor = {
  name: 'files',
  title: 'files',
  store: 'folder',
  isFolder: true,
  flags: ['folder'],
  settings: {
    name: 'files.json',
    schema: {
      folder: filled
        .default(DEFAULT_FOLDER)
        .describe("The folder with the cards, relative to this file's folder."),
    },
    plan: ({ path, before }) => ({ folder: path ?? before['folder'] ?? DEFAULT_FOLDER }),
  },
  standardPaths: (home, slug) => [join(home.folderOf(slug), DEFAULT_FOLDER)],
  open: ({ path }, tag) => new FilesBacking(path, tag),
  create: ({ path }) => createFolderBoard(path),
  recovery: folderRecovery,
  git: {
    extension: '.json',
    opening: /^\s*\{\s*["}]/,
    mergeNeedsSettings: false,
    storeOf: dirname,
    companions: () => [],
    merging: (_store, versions) => mergingFolder(versions),
  },
};
