// The files of a home's history: `home.json`, and chunks of rows as JSON arrays. A later release
// may add files, keys and columns, which this one ignores.
import * as z from 'zod';
import { readMetadata } from '../model/field-types.js';
import { PHASES } from '../model/timeline.js';
import { type Chunk, type ChunkKind, ROWS_PER_CHUNK, idsOf } from '../state/chunks.js';
import type { OtherHome } from '../state/homes.js';
import type { SharedRow } from '../state/shared-rows.js';

export const HOME_FILE = 'home.json';
const FORMAT = 1;
/** A write rewrites its folder's listing too, so folders are kept small. */
const CHUNKS_PER_FOLDER = 32;
const MOST_WORKERS = 500;

export function pathOf({ kind, number }: Chunk): string {
  return `${kind}/${Math.floor(number / CHUNKS_PER_FOLDER)}/${number}.json`;
}

export function chunkAt(path: string): Chunk | null {
  const [, kind, digits] = /^(runs|costs|moves)\/\d+\/(\d{1,9})\.json$/.exec(path) ?? [];
  const chunk = { kind: kind as ChunkKind, number: Number(digits) };
  return kind && pathOf(chunk) === path ? chunk : null;
}

function text(longest: number): z.ZodType<string> {
  return z
    .string()
    .transform((given) => given.slice(0, longest).replaceAll('\0', '').toWellFormed());
}

const name = text(1000);
const whole = z.int().min(0);
const bit = z.literal([0, 1]);
/** Up to the year 2242, so that every time can be printed. */
const time = z
  .number()
  .min(0)
  .max(2 ** 33);
const amount = z.number().min(0);
const json = z
  .string()
  .max(1000)
  .refine((given) => 'value' in readMetadata(given), 'is not valid');

const COLUMNS = {
  runs: z.tuple([
    whole,
    name,
    name,
    bit,
    time.nullable(),
    time,
    time.nullable(),
    time.nullable(),
    text(100).nullable(),
    bit,
    text(1000).nullable(),
    json.nullable(),
    text(2500).nullable(),
    name.nullable().default(null),
  ]),
  costs: z.tuple([whole, name, whole.nullable(), name, time, whole, whole]),
  moves: z.tuple([whole, name, z.enum(PHASES), time, name.nullable(), bit]),
};

const homeSchema = z.object({
  format: z.literal(FORMAT, 'is not one that this supercode knows, so upgrade it'),
  machine: name,
  dispatcher: z
    .object({
      machine: name,
      isOn: z.boolean(),
      seenAt: time,
      workers: z.array(name).transform((names) => names.slice(0, MOST_WORKERS)),
      defaultWorker: name.nullable(),
      reviewer: name.nullable(),
      budget: z.object({ perCard: amount.nullable(), perDay: amount.nullable() }),
      spentDay: z.object({ amount, limit: amount, until: time.nullable() }).nullable(),
    })
    .nullable(),
});

function parse<T>(schema: z.ZodType<T>, content: string): T {
  const parsed = schema.safeParse(JSON.parse(content));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new SyntaxError(`${issue?.path.join('.')} ${issue?.message}`.trim());
}

export function homeText(home: OtherHome): string {
  return `${JSON.stringify({ format: FORMAT, ...home })}\n`;
}

export function chunkText(rows: readonly unknown[]): string {
  return `[\n${rows.map((row) => JSON.stringify(row)).join(',\n')}\n]\n`;
}

/** This and `readChunk` throw a SyntaxError for what cannot be trusted. */
export function readHome(content: string): OtherHome {
  const { machine, dispatcher } = parse(homeSchema, content);
  return { machine, dispatcher };
}

export function readChunk(chunk: Chunk, content: string): SharedRow[] {
  const columns = COLUMNS[chunk.kind];
  const known = z.preprocess(
    (row) => (Array.isArray(row) ? row.slice(0, columns.def.items.length) : row),
    columns,
  );
  const rows: SharedRow[] = parse(z.array(known).max(ROWS_PER_CHUNK), content);
  const [first, last] = idsOf(chunk);
  const stray = rows.find(([id]) => id < first || id > last);
  if (stray) throw new SyntaxError(`row ${stray[0]} belongs in another file`);
  return rows;
}
