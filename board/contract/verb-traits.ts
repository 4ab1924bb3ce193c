// What MCP and completion read from the verb table, beyond what a call needs.
import * as z from 'zod';
import { READING_VERBS } from './reading-verbs.js';
import { VERBS, type VerbName } from './verbs.js';
import { VIEWING_VERBS } from './view-verbs.js';

const OTHER_READERS: readonly VerbName[] = [
  'why',
  'findings',
  'log',
  'status',
  'message agents',
  'message inbox',
  'message show',
  'message thread',
  'message dead',
];

export function isReadOnly(name: VerbName): boolean {
  return name in READING_VERBS || name in VIEWING_VERBS || OTHER_READERS.includes(name);
}

export type ValueSchema = z.core.JSONSchema.JSONSchema;

/** The JSON Schema of each value that a caller can give. */
export function valueSchemasOf(name: VerbName): Record<string, ValueSchema> {
  const { properties = {} } = z.toJSONSchema(VERBS[name].input, { io: 'input' });
  return properties as Record<string, ValueSchema>;
}
