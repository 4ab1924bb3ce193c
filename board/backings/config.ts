// Finds out whether a folder of the home holds a board, and reads that board's configuration.
import { join, resolve } from 'node:path';
import * as z from 'zod';
import type { Home } from '../home/paths.js';
import { joined } from '../model/content.js';
import { WorkflowError, formatTooNew } from '../model/errors.js';
import { type Location, describeLocation } from '../model/problems.js';
import {
  type BackingDescriptor,
  type BoardConfig,
  type Settings,
  choice,
  filled,
} from './descriptor.js';
import { ALL_BACKINGS } from './index.js';
import { readJson } from './json-text.js';
import { TrackedFile, statOf } from './tracked-file.js';

export const FORMAT_VERSION = 1;

/** The keys that every settings file may have. */
export const commonSchema = z.object({
  format: z.int().positive().default(FORMAT_VERSION).describe("The version of this file's format."),
  commit: z
    .boolean()
    .default(false)
    .describe(
      'Whether changes are committed and [shared through git](git.md). `init --commit` sets it.',
    ),
  checkout: filled
    .nullable()
    .default(null)
    .describe(
      'The branch that was checked out when commits were turned on. The board is committed there, unless it has a `branch`.',
    ),
  branch: filled
    .nullable()
    .default(null)
    .describe("The board's own branch, if it has one. `init --branch` sets it."),
  pull: choice('board', 'always')
    .default('board')
    .describe(
      'Which incoming commits are pulled unasked: only those that change nothing but boards, or all of them.',
    ),
  // Unchecked, since a fault in a view is no reason to set the other settings aside.
  views: z.unknown().optional().meta({
    title: 'mapping',
    description: '[Saved queries](queries.md) for this home only, by name.',
  }),
});
const KNOWN_KEYS: readonly string[] = [
  ...Object.keys(commonSchema.shape),
  ...ALL_BACKINGS.flatMap(({ settings }) => Object.keys(settings?.schema ?? {})),
];

export class InvalidConfig extends WorkflowError {
  constructor(
    readonly location: Location,
    readonly fault: string,
  ) {
    super('config_invalid', `${describeLocation(location)}: ${fault}`, 'Correct that file.');
  }
}

/** The keys of a configuration file as its author saved it, whatever its encoding or case. */
function readSettings({ path, content }: TrackedFile): Settings | null {
  if (!content) return null;
  const json = readJson(joined(content));
  if ('code' in json) throw new InvalidConfig({ path, line: json.line }, json.message);
  const entries = Object.entries(json.value).map(([key, value]) => {
    const folded = key.trim().toLowerCase();
    return [KNOWN_KEYS.includes(folded) ? folded : key, value] as const;
  });
  const settings = Object.fromEntries(entries);
  const { format } = settings;
  if (typeof format === 'number' && format > FORMAT_VERSION) {
    throw formatTooNew(path, format, FORMAT_VERSION);
  }
  return settings;
}

function parsed<T>(schema: z.ZodType<T>, settings: Settings, path: string): T {
  const { data, error } = schema.safeParse(settings);
  if (!error) return data;
  const [issue] = error.issues;
  throw new InvalidConfig({ path, line: null }, `"${issue?.path.join('.')}": ${issue?.message}`);
}

/** A file or folder whose presence says that a board has this backing. */
interface Marker {
  readonly backing: BackingDescriptor;
  readonly path: string;
}

/** The configuration in one board's folder. */
export class ConfigSource {
  private readonly folder: string;
  private readonly settingsFiles = new Map<BackingDescriptor, TrackedFile>();
  /** The places where a store makes a board with no settings file. */
  private readonly standardStores: Marker[] = [];
  private presentStores: readonly Marker[] = [];

  constructor(home: Home, slug: string) {
    this.folder = home.folderOf(slug);
    for (const backing of ALL_BACKINGS) {
      const name = backing.settings?.name;
      if (name) this.settingsFiles.set(backing, new TrackedFile(join(this.folder, name)));
      for (const path of backing.standardPaths?.(home, slug) ?? []) {
        this.standardStores.push({ backing, path });
      }
    }
  }

  /** The settings file, or the board's folder if there is none. */
  get path(): string {
    return [...this.settingsFiles.values()].find(({ content }) => content)?.path ?? this.folder;
  }

  /** Says whether anything has changed since the last call. */
  refresh(): boolean {
    const changed = [...this.settingsFiles.values()].map((file) => file.refresh());
    const before = this.presentStores;
    const now = (this.presentStores = this.standardStores.filter(({ path }) => statOf(path)));
    const isSame = now.length === before.length && now.every((each) => before.includes(each));
    return changed.includes(true) || !isSame;
  }

  /** Null when the folder holds no board. */
  backing(): BackingDescriptor | null {
    const written = [...this.settingsFiles].flatMap(([backing, { path, content }]) =>
      content ? [{ backing, path }] : [],
    );
    const stores = this.presentStores.filter(
      ({ backing }) => !this.settingsFiles.get(backing)?.content,
    );
    const [first, second] = [...written, ...stores];
    if (!first || !second) return first?.backing ?? null;
    const message = `${first.path} and ${second.path} each make a board, and a folder holds one`;
    throw new WorkflowError('config_invalid', message, 'Move one of the two away.');
  }

  /** Null for a backing that has no settings. */
  settingsPathOf(backing: BackingDescriptor): string | null {
    return this.settingsFiles.get(backing)?.path ?? null;
  }

  settingsOf(backing: BackingDescriptor): Settings {
    const file = this.settingsFiles.get(backing);
    return (file && readSettings(file)) ?? {};
  }

  read(): BoardConfig | null {
    const backing = this.backing();
    return backing && this.configFrom(backing, this.settingsOf(backing));
  }

  configFrom(backing: BackingDescriptor, settings: Settings): BoardConfig {
    const file = this.settingsPathOf(backing) ?? this.folder;
    const { format: _format, views: value, ...common } = parsed(commonSchema, settings, file);
    const ownSchema = z.object(backing.settings?.schema ?? {});
    const { [backing.store]: written, ...own } = parsed(ownSchema, settings, file);
    const stores = [...this.presentStores, ...this.standardStores];
    const path = written ?? stores.find((store) => store.backing === backing)?.path;
    if (typeof path !== 'string') throw new Error(`a ${backing.name} board has no place`);
    const views = value === undefined ? {} : { views: { value, path: file, line: null } };
    return { backing: backing.name, path: resolve(this.folder, path), ...common, ...own, ...views };
  }
}

/** A board's configuration as it is on disk, without opening the board. */
export function configOf(home: Home, slug: string): BoardConfig | null {
  const source = new ConfigSource(home, slug);
  source.refresh();
  return source.read();
}
