// Reads a tool's arguments as its verb's input, and forgives the slips that agents make.
import * as z from 'zod';
import { line, parseInput } from '../contract/inputs.js';
import { type Parameter, parametersOf } from '../contract/verb-spec.js';
import { type ServedBy, specOf } from '../contract/verbs.js';
import { WorkflowError } from '../model/errors.js';

export type ToolVerb = ServedBy<'mcp'>;

export type Input = Record<string, unknown>;

const LIST_AS_TEXT = /^\[(?:"[^"\\]*"(?:, ?"[^"\\]*")*)?\]$/;

const SYNONYMS: ReadonlyMap<string, readonly string[]> = new Map([
  ['query', ['words', 'where']],
  ['filter', ['where']],
  ['body', ['text']],
]);

/** `id` and `task_id` for `ids`, `labels` for `label`, `dry-run` for `dry_run`. */
function parameterFor(verb: ToolVerb, given: string): Parameter | undefined {
  const word = given.replaceAll('-', '_').replace(/^(?:task|card|message)_(?=ids?$)/, '');
  const parameters = parametersOf(specOf(verb));
  const aliased = parameters.find(({ aliases }) =>
    aliases.includes(word.replaceAll('_', '-')),
  )?.key;
  const spellings = [
    word,
    `${word}s`,
    word.replace(/s$/, ''),
    aliased,
    ...(SYNONYMS.get(word) ?? []),
  ];
  return spellings.flatMap((each) => parameters.filter(({ key }) => key === each))[0];
}

/** Every kind of value that takes a number takes it as text too, as it does from a shell. */
function asText(value: unknown): unknown {
  return typeof value === 'number' ? String(value) : value;
}

function reshaped({ key, kind }: Parameter, value: unknown): unknown {
  if (kind === 'flag') return value === 'true' || (value !== 'false' && value);
  // Metadata is any JSON, so it is passed on unchanged.
  if (key === 'metadata') return value;
  if (kind === 'value')
    return asText(Array.isArray(value) && value.length === 1 ? value[0] : value);
  return typeof value === 'string' && LIST_AS_TEXT.test(value)
    ? [...value.matchAll(/"([^"]*)"/g)].map(([, item]) => item)
    : [value].flat().map(asText);
}

/** Respells a tool's arguments as its verb's input. The verb's schema then checks them. */
export function readToolCall(
  verb: ToolVerb,
  { board, ...given }: Input,
): { input: Input; board?: string } {
  const spec = specOf(verb);
  const keys = parametersOf(spec).flatMap(({ key }) => (key === spec.writesOnlyWith ? [] : key));
  const hint = `Its arguments are ${[...keys, 'board'].join(', ')}.`;
  const values = new Map<string, unknown>();
  for (const [word, value] of Object.entries(given)) {
    if (value === null) continue;
    const parameter = parameterFor(verb, word);
    const key = parameter?.key ?? word;
    if (key === spec.writesOnlyWith)
      throw new WorkflowError('usage', `${key} is only for the command line`, hint);
    if (values.has(key)) throw new WorkflowError('usage', `${key} is given twice`, hint);
    values.set(key, parameter ? reshaped(parameter, value) : value);
  }
  const missing = parametersOf(spec).find(({ key, isRequired }) => isRequired && !values.has(key));
  if (missing) throw new WorkflowError('usage', `\`${verb}\` needs ${missing.key}`, hint);
  const input = Object.fromEntries(values);
  // The owner does this too, but its hint is about the command line.
  parseInput<object>(spec.input, input, (key) => key ?? verb, hint);
  return { input, board: parseInput(z.optional(line), board ?? undefined, () => 'board', hint) };
}
