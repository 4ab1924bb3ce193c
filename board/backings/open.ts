// The one place that knows every backing.
import { mkdirSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { WorkflowError } from '../model/errors.js';
import type { Backing } from './backing.js';
import type { BoardConfig } from './config.js';
import { saveFile } from './durable.js';
import { createFolderBoard } from './files/board-file.js';
import { BOARD_FILE } from './files/file-names.js';
import { FilesBacking } from './files/files-backing.js';
import { interruptedFolderWrite } from './files/folder-write.js';
import { MarkdownBacking } from './markdown/markdown-backing.js';
import { starterText } from './markdown/starter.js';
import { interruptedRenames } from './renames.js';
import { abandonReplacement, finishReplacement, replacementLanded } from './replacement.js';
import { createDatabase } from './sqlite/create.js';
import { interruptedDatabaseWrite } from './sqlite/proof.js';
import { SqliteBacking } from './sqlite/sqlite-backing.js';
import { statOf } from './stamp.js';
import { isForeign, toUtf8 } from './text-encoding.js';
import { TrackedFile, joined } from './tracked-file.js';

/** `tag` is particular to one board of one home. */
export function openBacking({ backing, path, layout, lanes }: BoardConfig, tag: string): Backing {
  if (backing === 'sqlite') return new SqliteBacking(path);
  if (backing === 'files') return new FilesBacking(path, tag);
  return new MarkdownBacking(path, tag, { layout, lanes });
}

/** A document as UTF-8; empty if it is missing. Throws if it is no text at all. */
export function readDocument(path: string): Buffer {
  const file = new TrackedFile(path);
  file.refresh();
  const { utf8 } = toUtf8(joined(file.content ?? []));
  if (!isForeign(utf8)) return utf8;
  throw new WorkflowError('board_unreadable', `${path} is not UTF-8 text`, 'Save it as UTF-8.');
}

/** Makes an empty document, folder or database if none is there, and says whether it did. */
export function ensureStore({ backing, path, layout = 'sections' }: BoardConfig): boolean {
  if (backing === 'markdown') {
    if (readDocument(path).length > 0) return false;
    mkdirSync(dirname(path), { recursive: true });
    saveFile(path, starterText(layout));
    return true;
  }
  const isNew = !statOf(backing === 'files' ? join(path, BOARD_FILE) : path)?.size;
  (backing === 'files' ? createFolderBoard : createDatabase)(path);
  return isNew;
}

const COMPANIONS = { markdown: /^\.archive(?:-[\d-]+)?\.md$/, sqlite: /^-(?:wal|shm|journal)$/ };

/** What to add to a store's path to get each of its files that exists, the store itself last. */
export function suffixesOf({ backing, path }: Pick<BoardConfig, 'backing' | 'path'>): string[] {
  if (!statOf(dirname(path))) return [];
  const own = basename(path);
  return readdirSync(dirname(path))
    .filter((name) => name.startsWith(own))
    .map((name) => name.slice(own.length))
    .filter((suffix) => suffix === '' || (backing !== 'files' && COMPANIONS[backing].test(suffix)))
    .toSorted()
    .toReversed();
}

/** Settles a write that may have been cut short, by its proof alone. */
export interface Recovery {
  landed(proof: unknown): boolean;
  finish(proof: unknown): void;
  abandon(proof: unknown): void;
}

export function recoveryOf(proof: unknown): Recovery {
  const { kind } = proof as { kind?: string };
  if (kind === 'files') return interruptedFolderWrite;
  if (kind === 'sqlite') return interruptedDatabaseWrite;
  if (kind === 'renames') return interruptedRenames;
  return { landed: replacementLanded, finish: finishReplacement, abandon: abandonReplacement };
}
