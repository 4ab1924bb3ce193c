// Describes each verb as a tool. The list is in the agent's context all the time, so it is kept short.
import type {
  McpServer,
  StandardSchemaWithJSON,
  ToolAnnotations,
} from '@modelcontextprotocol/server';
import { parametersOf } from '../contract/verb-spec.js';
import { type ValueSchema, servedBy, specOf, valueSchemasOf, wordsOf } from '../contract/verbs.js';
import type { Input, ToolVerb } from './arguments.js';
import type { Call } from './calls.js';

/** Seldom of use to an agent, so they are accepted without being listed. */
const UNLISTED: ReadonlySet<string> = new Set([
  'if_revision',
  'machine',
  'start_by',
  'firm',
  'every',
  'queue',
  'group',
  'readable_id',
  'fresh',
  'columns',
  'group_by',
  'offset',
  'editable',
  'was',
  'prefer',
]);

/** Removes what applies only to the command line, and spells flags as arguments. */
function reworded(text: string): string {
  return text
    .replace(/; (?:can be repeated|repeat to ask.*|- reads standard input|50 by default)$/, '')
    .replace(/, and print (?:its|the) id[^.]*/, '')
    .replace(/^only cards that match this query, .*/, 'a query')
    .replace(/^a card: its id, .*/, 'the card')
    .replace(/ ?(?:Plain output|A claim made at a terminal) [^.]*\./, '')
    .replaceAll(/--([a-z][a-z-]*)/g, (_, flag: string) => `\`${flag.replaceAll('-', '_')}\``);
}

/** `examples` are for completion. */
function listed({
  description = '',
  type = 'object',
  examples: _examples,
  ...schema
}: ValueSchema): ValueSchema {
  // Not every host takes a list of types, or a value with none.
  const types = Array.isArray(type) ? { anyOf: type.map((each) => ({ type: each })) } : { type };
  const typed: ValueSchema = { ...types, ...schema };
  const text = reworded(description);
  const isSaidTwice =
    (schema.enum !== undefined && text.startsWith('one of')) || /^the cards?$/.test(text);
  return isSaidTwice ? typed : { ...typed, description: text };
}

function inputSchemaOf(verb: ToolVerb): Record<string, unknown> {
  // `edit` replaces a whole body, so it can overwrite another's change and needs `if_revision`.
  const values = Object.entries(valueSchemasOf(verb))
    .filter(([key]) => verb === 'edit' || !UNLISTED.has(key))
    .filter(([key]) => key !== specOf(verb).writesOnlyWith)
    .map(([key, schema]) => [key, listed(schema)] as const);
  const board = wordsOf(verb).command === 'workflow' ? { board: { type: 'string' } } : {};
  const required = parametersOf(specOf(verb)).flatMap(({ key, isRequired }) =>
    isRequired ? [key] : [],
  );
  const properties = { ...Object.fromEntries(values), ...board };
  return { type: 'object', properties, ...(required.length > 0 && { required }) };
}

/** Publishes a schema but accepts any input, so that bad input gets our usual error and hint. */
export function unchecked(schema: Record<string, unknown>): StandardSchemaWithJSON<Input> {
  return {
    '~standard': {
      version: 1,
      vendor: 'supercode',
      validate: (value) => ({ value: value as Input }),
      jsonSchema: { input: () => schema, output: () => schema },
    },
  };
}

/** They can overwrite or remove what someone has written, or close cards without doing them. */
const DESTRUCTIVE: readonly ToolVerb[] = ['edit', 'set', 'update', 'unlink', 'goto'];
/** A second call with the same arguments changes nothing more. */
const IDEMPOTENT: readonly ToolVerb[] = [
  'set',
  'link',
  'unlink',
  'tick',
  'message ack',
  'message reply',
];
/** They can finish a card, which may run the `land` command or open a pull request. */
const OPEN_WORLD: readonly ToolVerb[] = ['complete', 'request-review', 'goto', 'update'];

export function isReadOnly(verb: ToolVerb): boolean {
  const spec = specOf(verb);
  return spec.isReadOnly ?? (spec.place === 'read' || !!spec.writesOnlyWith);
}

/** A hint that is left out counts as destructive and open-world, and some hosts then ask each time. */
function annotationsOf(verb: ToolVerb): ToolAnnotations {
  if (isReadOnly(verb)) return { readOnlyHint: true, openWorldHint: false };
  return {
    readOnlyHint: false,
    destructiveHint: DESTRUCTIVE.includes(verb),
    ...(IDEMPOTENT.includes(verb) && { idempotentHint: true }),
    openWorldHint: OPEN_WORLD.includes(verb),
  };
}

export function registerVerbs(server: McpServer, call: Call): void {
  for (const verb of servedBy('mcp')) {
    const { summary, details } = specOf(verb);
    const tool = {
      description: reworded([`${summary}.`, details].filter(Boolean).join(' ')),
      inputSchema: unchecked(inputSchemaOf(verb)),
      annotations: annotationsOf(verb),
    };
    server.registerTool(verb.replace(' ', '_'), tool, (given) => call(verb, given));
  }
}
