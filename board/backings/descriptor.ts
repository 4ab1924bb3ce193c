// What the rest of the program knows about one kind of backing. Each kind has its own folder with
// a descriptor in it, and `index.ts` lists them.
import * as z from 'zod';
import type { BackingName } from '../contract/backing-names.js';
import type { Home } from '../home/paths.js';
import type { Card } from '../model/card.js';
import { type Work } from '../model/work.js';
import type { Backing, Recovery } from './backing.js';
import type { LayoutOptions } from './markdown/settings.js';
import type { FileSet, Versions } from './merge/versions.js';
import type { ViewsSetting } from './views.js';

export interface BoardConfig extends LayoutOptions {
  readonly backing: BackingName;
  /** The absolute path of the store: the document, folder or database. */
  readonly path: string;
  readonly commit: boolean;
  /** The branch that was checked out when commits were turned on. */
  readonly checkout: string | null;
  /** The board's own branch, if it has one. */
  readonly branch: string | null;
  readonly pull: 'board' | 'always';
  /** The version of the rules for reading that its users have seen; absent for the first. */
  readonly rules?: number;
  /** The views that only this home has. */
  readonly views?: ViewsSetting;
}

/** The part of a configuration that says where the cards are and how they are laid out. */
export type StoreConfig = Pick<
  BoardConfig,
  'backing' | 'path' | 'layout' | 'lanes' | 'cards' | 'defined'
>;

/** The keys and values in a settings file. */
export type Settings = Readonly<Record<string, unknown>>;

/** A setting that is text, and not blank. */
export const filled: z.ZodString = z.string().trim().min(1);

/** A setting that is one of these words, in any case. */
export function choice<const T extends string>(...words: [T, ...T[]]): z.ZodType<T, string> {
  return z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(words))
    .register(z.globalRegistry, { enum: words });
}

/** What `init` or `convert` asks of a store. Paths are written as the settings file has them. */
export interface StoreRequest {
  readonly slug: string;
  /** The board's folder in the home. Relative paths start from here. */
  readonly folder: string;
  readonly before: Settings;
  /** The place that a flag named. */
  readonly path: string | undefined;
  readonly layout: LayoutOptions['layout'];
  readonly cards: LayoutOptions['cards'];
  /** The path of a file with this name at the top of the project. */
  readonly inProject: (name: string) => string;
}

export interface SettingsFile {
  /** Its name in the board's folder. If it exists, the board has this backing. */
  readonly name: string;
  /** The keys of this backing. The one that is named after the store holds the store's path. */
  readonly schema: Readonly<Record<string, z.ZodType>>;
  /** The values that those keys should get. It writes nothing. */
  plan(request: StoreRequest): Settings;
}

/** What publishing and the merge driver need to know. */
export interface GitSupport {
  /** The extension by which the merge driver knows this backing's files. */
  readonly extension: string;
  /** Matches the start of such a file, for a merge driver that is given no name. */
  readonly opening?: RegExp;
  /** Whether `merge` reads the board's settings, so that the merge driver must look for them. */
  readonly mergeNeedsSettings: boolean;
  /** The path of the store that this file is part of. */
  storeOf(file: string): string;
  /** How the names of the files beside the store that git carries too start and end. */
  companions(path: string): { prefix: string; suffix: string }[];
  /** A three-way merge of the board's files, which reads no disk and no clock. */
  merging(store: StoreConfig, versions: Versions<FileSet>): Work<FileSet>;
}

export interface BackingDescriptor {
  readonly name: BackingName;
  /** Its name in a sentence. */
  readonly title: string;
  /** What its store is called in messages, in the settings file and as a flag. */
  readonly store: string;
  readonly isFolder: boolean;
  /** Set where a commit cannot pause, so that a new store is filled by many small ones. */
  readonly familiesPerCommit?: number;
  /** The flags of `init` that only this backing takes, so that giving one chooses it. */
  readonly flags: readonly ('document' | 'layout' | 'cards' | 'folder')[];
  readonly settings?: SettingsFile;
  /** Places where a store makes a board even with no settings file. A new one takes the first. */
  standardPaths?(home: Home, slug: string): string[];
  /** Matches what the store's other files add to its name. They move when it moves. */
  readonly companionSuffix?: RegExp;
  /** `tag` keeps this board's temporary files apart from those of other boards and homes. */
  open(config: StoreConfig, tag: string): Backing;
  /** Whether opening the store leaves it as it is, so that `init --dry-run` can show it. */
  readonly readsWithoutWriting?: true;
  /** Makes an empty store if none is there, and says whether it did. */
  create(config: StoreConfig): boolean;
  /** Handles the proofs whose `kind` is this backing's name. `FileReplacer` handles its own. */
  readonly recovery?: Recovery;
  /** Changes what the store cannot hold exactly and nobody would miss, before `convert` writes. */
  readonly normalize?: (card: Card) => Card;
  /** Absent if git cannot carry the store. */
  readonly git?: GitSupport;
}
