// Which verbs are tools, and how an agent sees them. It pays for this list in every conversation.
import type { Verb } from '../client/typed-client.js';
import { parametersOf } from '../contract/verb-spec.js';
import { type ValueSchema, isReadOnly, valueSchemasOf } from '../contract/verb-traits.js';
import { VERBS, wordsOf } from '../contract/verbs.js';

export const TOOL_VERBS = [
  'list',
  'search',
  'show',
  'context',
  'why',
  'create',
  'edit',
  'set',
  'link',
  'unlink',
  'comment',
  'tick',
  'claim',
  'heartbeat',
  'complete',
  'request-review',
  'request-changes',
  'goto',
  'block',
  'unblock',
  'message agents',
  'message send',
  'message inbox',
  'message claim',
  'message reply',
  'message ack',
  'message thread',
] as const satisfies readonly Verb[];

export type ToolVerb = (typeof TOOL_VERBS)[number];

/** Seldom of use to an agent, so they are accepted without being listed. */
const UNLISTED: ReadonlySet<string> = new Set([
  'if_revision',
  'machine',
  'start_by',
  'firm',
  'every',
  'queue',
  'readable_id',
]);

interface Tool {
  readonly name: string;
  readonly description: string;
  readonly schema: Record<string, unknown>;
  readonly isReadOnly: boolean;
}

/** Takes out what is true of a command line alone, and spells flags as arguments. */
function reworded(text: string): string {
  return text
    .replace(/; (?:can be repeated|repeat to ask.*|- reads standard input|50 by default)$/, '')
    .replace(/^a card: its id, .*/, 'the card')
    .replace(/ ?(?:Plain output|A claim made at a terminal) [^.]*\./, '')
    .replaceAll(/--([a-z][a-z-]*)/g, (_, flag: string) => `\`${flag.replaceAll('-', '_')}\``);
}

function listed({ description = '', type = 'object', ...schema }: ValueSchema): ValueSchema {
  // Not every host takes a list of types, or a value with none.
  const types = Array.isArray(type) ? { anyOf: type.map((each) => ({ type: each })) } : { type };
  const typed: ValueSchema = { ...types, ...schema };
  const isSaidTwice = schema.enum !== undefined && description.startsWith('one of');
  return isSaidTwice ? typed : { ...typed, description: reworded(description) };
}

export function toolFor(verb: ToolVerb): Tool {
  const spec = VERBS[verb];
  // `edit` replaces a whole body, so it is the write that can lose another's.
  const values = Object.entries(valueSchemasOf(verb))
    .filter(([key]) => verb === 'edit' || !UNLISTED.has(key))
    .map(([key, schema]) => [key, listed(schema)] as const);
  const board = wordsOf(verb).command === 'workflow' ? { board: { type: 'string' } } : {};
  const required = parametersOf(spec).flatMap(({ key, isRequired }) => (isRequired ? [key] : []));
  return {
    name: verb.replace(' ', '_'),
    description: reworded([`${spec.summary}.`, spec.details].filter(Boolean).join(' ')),
    schema: {
      type: 'object',
      properties: { ...Object.fromEntries(values), ...board },
      ...(required.length > 0 && { required }),
    },
    isReadOnly: isReadOnly(verb),
  };
}
