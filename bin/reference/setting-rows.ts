// Reads the keys of a settings file from its schema: each one's type, default and meaning.
import * as z from 'zod';
import { AS_WRITTEN } from '../../board/backings/yaml/values.js';
import { code } from './markdown.js';

type Schema = z.core.JSONSchema.JSONSchema;

export interface SettingRow {
  /** With dots, and `NAME` for a name of the user's choice. */
  readonly path: string;
  readonly type: string;
  readonly fallback: string;
  readonly meaning: string;
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  integer: 'whole number',
  boolean: '`true` or `false`',
  array: 'list',
  object: 'mapping',
};

/** The schema of the value, without the `null` that stands for leaving it out. */
function withoutNull(schema: Schema): Schema {
  const [first, second] = schema.anyOf ?? [];
  return first && second?.type === 'null' ? withoutNull(first) : schema;
}

function typeOf({ title, enum: choices, type }: Schema): string {
  if (title) return title;
  const words = choices?.map((each) => code(String(each)));
  if (words) return new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(words);
  const [first = 'string'] = [type ?? []].flat();
  return TYPE_NAMES[first] ?? first;
}

function durationOf(milliseconds: number): string {
  const units = Object.entries({ h: 3_600_000, m: 60_000 });
  const [unit, size] = units.find(
    ([, each]) => milliseconds >= each && milliseconds % each === 0,
  ) ?? ['s', 1000];
  return `${milliseconds / size}${unit}`;
}

/** What the reader itself makes of a missing key, so that the manual cannot say otherwise. */
function fallbackOf(schema: z.core.$ZodType, type: string): string {
  const { success, data } = z.safeParse(schema, undefined);
  if (!success) return 'required';
  if (typeof data === 'number') return code(type.startsWith('time') ? durationOf(data) : `${data}`);
  if (typeof data === 'string' || typeof data === 'boolean') return code(String(data));
  return Array.isArray(data) && data.length > 0 ? code(`[${data.join(', ')}]`) : '';
}

function rowsUnder(prefix: string, schema: Schema): SettingRow[] {
  const { properties = {}, additionalProperties: named, items } = withoutNull(schema);
  if (typeof named === 'object') return rowsUnder(`${prefix}NAME.`, named);
  if (typeof items === 'object' && !Array.isArray(items)) return rowsUnder(prefix, items);
  return Object.entries(properties).flatMap(([key, value]) => {
    // A key that is only there to be refused with a good message.
    if (typeof value === 'boolean' || value.not) return [];
    const path = prefix + key;
    if (!value.description) throw new Error(`the setting ${path} has no description`);
    const type = typeOf(withoutNull(value));
    const fallback = String(value['fallback']);
    return [{ path, type, fallback, meaning: value.description }, ...rowsUnder(`${path}.`, value)];
  });
}

export function settingRows(schema: z.ZodType): SettingRow[] {
  const json = z.toJSONSchema(schema, {
    ...AS_WRITTEN,
    override({ zodSchema, jsonSchema }) {
      if (!jsonSchema.description) return;
      jsonSchema['fallback'] = fallbackOf(zodSchema, typeOf(withoutNull(jsonSchema)));
    },
  });
  return rowsUnder('', json);
}
