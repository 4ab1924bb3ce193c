// What makes a folder of the home a board, and which backing it has.
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { DEFAULT_BOARD, type Home } from '../home/paths.js';
import { WORKFLOW_STATUSES } from '../model/card.js';
import { WorkflowError, formatTooNew } from '../model/errors.js';
import { type Location, describeLocation } from '../model/problems.js';
import { stageOf } from '../model/vocabulary.js';
import { readJson } from './files/json-text.js';
import type { LayoutOptions } from './markdown/settings.js';
import { statOf } from './stamp.js';
import { TrackedFile, joined } from './tracked-file.js';

export const FORMAT_VERSION = 1;
export const DEFAULT_FOLDER = 'board';

export type BackingName = 'markdown' | 'files' | 'sqlite';
export type Settings = Readonly<Record<string, unknown>>;

export interface BoardConfig extends LayoutOptions {
  readonly backing: BackingName;
  /** The document, folder or database; absolute. */
  readonly path: string;
  readonly commit: boolean;
  /** The branch that was checked out when commits were turned on. */
  readonly checkout: string | null;
  /** The board's own branch, if it has one. */
  readonly branch: string | null;
  readonly pull: 'board' | 'always';
}

function word<const T extends string>(...choices: [T, ...T[]]): z.ZodType<T, string> {
  return z.string().trim().toLowerCase().pipe(z.enum(choices));
}

const statusWord = z.string().refine((given) => stageOf(given) !== undefined, {
  error: `expected one of ${WORKFLOW_STATUSES.join(', ')}, paused or archived`,
});
const name = z.string().trim().min(1);
const publishing = {
  format: z.int().positive().default(FORMAT_VERSION),
  commit: z.boolean().default(false),
  checkout: name.nullable().default(null),
  branch: name.nullable().default(null),
  pull: word('board', 'always').default('board'),
};
const markdownSchema = z.object({
  ...publishing,
  document: name,
  layout: word('sections', 'lanes').optional(),
  lanes: z.record(z.string(), statusWord).optional(),
});
const filesSchema = z.object({ ...publishing, folder: name.default(DEFAULT_FOLDER) });
const KNOWN_KEYS: readonly string[] = Object.keys({
  ...markdownSchema.shape,
  ...filesSchema.shape,
});

export class InvalidConfig extends WorkflowError {
  constructor(
    readonly place: Location,
    readonly fault: string,
  ) {
    super('config_invalid', `${describeLocation(place)}: ${fault}`, 'Correct that file.');
  }
}

/** The keys of a configuration file as its author saved it, whatever its encoding or case. */
export function readSettings({ path, content }: TrackedFile): Settings | null {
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
  readonly backing: BackingName;
  readonly path: string;
}

/** The configuration in one board's folder. */
export class ConfigSource {
  readonly folder: string;
  readonly files: Readonly<Record<'markdown' | 'files', TrackedFile>>;
  /** Where a new database goes. Hermes keeps the default board's beside `kanban/`. */
  private readonly database: string;
  /** Stores that make a board with no configuration file. */
  private readonly bare: readonly Marker[];
  private present: readonly Marker[] = [];

  constructor(home: Home, slug: string) {
    const folder = (this.folder = home.folderOf(slug));
    this.files = {
      markdown: new TrackedFile(join(folder, 'ztrack.json')),
      files: new TrackedFile(join(folder, 'files.json')),
    };
    const inFolder = join(folder, 'kanban.db');
    this.database = slug === DEFAULT_BOARD ? home.database : inFolder;
    this.bare = [
      { backing: 'files', path: join(folder, DEFAULT_FOLDER) },
      ...[...new Set([this.database, inFolder])].map((path): Marker => ({
        backing: 'sqlite',
        path,
      })),
    ];
  }

  /** Says whether anything has changed since the last call. */
  refresh(): boolean {
    const changed = Object.values(this.files).map((file) => file.refresh());
    const before = this.present;
    this.present = this.bare.filter(({ path }) => statOf(path));
    const isSame = this.bare.every((each) => before.includes(each) === this.present.includes(each));
    return changed.includes(true) || !isSame;
  }

  /** Null when the folder holds no board. */
  marker(): Marker | null {
    const written = (['markdown', 'files'] as const)
      .filter((backing) => this.files[backing].content)
      .map((backing): Marker => ({ backing, path: this.files[backing].path }));
    const bare = this.present.filter((each) => !written.some((w) => w.backing === each.backing));
    const [first, second] = [...written, ...bare];
    if (!first || !second) return first ?? null;
    const message = `${first.path} and ${second.path} each make a board, and a folder holds one`;
    throw new WorkflowError('config_invalid', message, 'Move one of the two away.');
  }

  databaseInUse(): string {
    return this.present.find(({ backing }) => backing === 'sqlite')?.path ?? this.database;
  }

  settingsOf(backing: BackingName): Settings | null {
    return backing === 'sqlite' ? null : readSettings(this.files[backing]);
  }

  read(): BoardConfig | null {
    const marker = this.marker();
    return marker && this.configFrom(marker, this.settingsOf(marker.backing) ?? {});
  }

  configFrom({ backing, path }: Marker, settings: Settings): BoardConfig {
    if (backing === 'markdown') {
      const { format: _format, document, ...rest } = parsed(markdownSchema, settings, path);
      return { backing, path: resolve(this.folder, document), ...rest };
    }
    const { format: _format, folder, ...rest } = parsed(filesSchema, settings, path);
    return { backing, path: backing === 'files' ? resolve(this.folder, folder) : path, ...rest };
  }
}
