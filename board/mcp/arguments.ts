// From a tool's arguments to its verb's input. This only respells; the verb's schema judges.
import * as z from 'zod';
import { line, parseInput } from '../contract/inputs.js';
import { type Parameter, parametersOf } from '../contract/verb-spec.js';
import { VERBS } from '../contract/verbs.js';
import { WorkflowError } from '../model/errors.js';
import type { ToolVerb } from './tools.js';

interface ToolCall {
  readonly input: Record<string, unknown>;
  readonly board: string | undefined;
}

const LIST_AS_TEXT = /^\[(?:"[^"\\]*"(?:, ?"[^"\\]*")*)?\]$/;

const SYNONYMS: ReadonlyMap<string, string> = new Map([
  ['query', 'words'],
  ['body', 'text'],
]);

/** `id` and `task_id` for `ids`, `labels` for `label`, `dry-run` for `dry_run`. */
function parameterFor(verb: ToolVerb, given: string): Parameter | undefined {
  const spec = VERBS[verb];
  const word = given.replaceAll('-', '_').replace(/^(?:task|card|message)_(?=ids?$)/, '');
  const spellings = [
    word,
    `${word}s`,
    word.replace(/s$/, ''),
    spec.flagAliases?.[word],
    SYNONYMS.get(word),
  ];
  const parameters = parametersOf(spec);
  return spellings.flatMap((each) => parameters.filter(({ key }) => key === each))[0];
}

/** Every kind of value that takes a number takes it as text too, as it does from a shell. */
function asText(value: unknown): unknown {
  return typeof value === 'number' ? String(value) : value;
}

function reshaped({ key, kind }: Parameter, value: unknown): unknown {
  if (kind === 'flag') return value === 'true' || (value !== 'false' && value);
  // It is any JSON, so its shape is meant.
  if (key === 'metadata') return value;
  if (kind === 'value')
    return asText(Array.isArray(value) && value.length === 1 ? value[0] : value);
  return typeof value === 'string' && LIST_AS_TEXT.test(value)
    ? [...value.matchAll(/"([^"]*)"/g)].map(([, item]) => item)
    : [value].flat().map(asText);
}

export function readToolCall(
  verb: ToolVerb,
  { board, ...given }: Record<string, unknown>,
): ToolCall {
  const spec = VERBS[verb];
  const keys = parametersOf(spec).map(({ key }) => key);
  const hint = `Its arguments are ${[...keys, 'board'].join(', ')}.`;
  const values = new Map<string, unknown>();
  for (const [word, value] of Object.entries(given)) {
    if (value === null) continue;
    const parameter = parameterFor(verb, word);
    const key = parameter?.key ?? word;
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
