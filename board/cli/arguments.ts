// From the words of a command line to a verb's input.
import yargs, { type Argv, type Options } from 'yargs';
import {
  type Parameter,
  type VerbSpec,
  flagAliasesOf,
  flagOf,
  parametersOf,
  synopsisOf,
} from '../contract/verb-spec.js';
import { helpHint, wordsOf } from '../contract/verbs.js';
import type { Words } from '../contract/words.js';
import { WorkflowError } from '../model/errors.js';
import { excerpt } from '../model/text.js';
import { likelyMeant } from '../model/vocabulary.js';

export const COMMAND = 'supercode workflow';

export const GLOBAL_FLAGS = {
  root: {
    type: 'string',
    describe: 'the home; by default SUPERCODE_HOME, or the nearest .supercode/',
  },
  board: { type: 'string', describe: 'the board; by default SUPERCODE_BOARD, or the current one' },
  as: {
    type: 'string',
    alias: ['author', 'created-by'],
    describe: "who is acting; by default SUPERCODE_ACTOR, or git's user.name",
  },
  json: { type: 'boolean', describe: 'answer in JSON' },
} as const satisfies Record<string, Options>;

export function flagsOf(spec: VerbSpec): Record<string, Options> {
  const flags = parametersOf(spec).filter(({ isPositional }) => !isPositional);
  return Object.fromEntries(
    flags.map(({ key, kind, description }) => [
      flagOf(key),
      {
        type: kind === 'flag' ? 'boolean' : 'string',
        describe: description,
        alias: flagAliasesOf(spec, key),
      },
    ]),
  );
}

/** A fresh one each time: an instance keeps the state of its last parse. */
export function newParser(): Argv {
  return yargs([])
    .scriptName(COMMAND)
    .detectLocale(false)
    .exitProcess(false)
    .help(false)
    .version(false)
    .parserConfiguration({
      'boolean-negation': false,
      'camel-case-expansion': false,
      'dot-notation': false,
      'parse-numbers': false,
      'parse-positional-numbers': false,
    });
}

function requireKnownFlags(name: string, flags: Record<string, Options>, words: Words): void {
  const known = new Map(
    Object.entries(flags).flatMap(([flag, { alias = [], type }]) =>
      [flag, alias].flat().map((spelling) => [spelling, type] as const),
    ),
  );
  for (const [flag, value] of words.flags) {
    const type = known.get(flag);
    if (type === 'string' ? value !== null : type && /^(?:true|false)$/.test(value ?? 'true'))
      continue;
    if (type) {
      const cause = type === 'string' ? 'needs a value' : 'takes no value';
      throw new WorkflowError('usage', `--${flag} ${cause}`, helpHint(name));
    }
    const meant = likelyMeant(flag, [...known.keys()]);
    const hint = meant
      ? `Did you mean --${meant}?`
      : `${helpHint(name)} Put -- before text that looks like a flag.`;
    throw new WorkflowError('usage', `\`${name}\` has no flag --${excerpt(flag)}`, hint);
  }
}

function requireCount(name: string, slots: readonly Parameter[], given: readonly string[]): void {
  const missing = slots.find(({ isRequired }, at) => isRequired && at >= given.length);
  if (missing)
    throw new WorkflowError('usage', `\`${name}\` needs <${missing.key}>`, helpHint(name));
  const extra = slots.at(-1)?.kind === 'values' ? undefined : given[slots.length];
  if (extra === undefined) return;
  const hint = `Put text with spaces in quotes. ${helpHint(name)}`;
  throw new WorkflowError('usage', `\`${name}\` did not expect "${excerpt(extra)}"`, hint);
}

const MOST_SHAPES = 1000;
/** With the values taken out, few command lines differ, and yargs is most of a call's cost. */
const parsedShapes = new Map<string, Record<string, unknown>>();

/** Thrown by the handler, which saves yargs from rendering help that nobody asked for. */
class Accepted extends Error {
  constructor(readonly values: Record<string, unknown>) {
    super('accepted');
  }
}

/**
 * The values of a verb's parameters and of the global flags, by key. yargs sees a number in place
 * of each value, because it would take `- item`, `"q"` or a last word `help` for something else.
 */
export function readArguments(name: string, spec: VerbSpec, words: Words): Record<string, unknown> {
  const flags = { ...flagsOf(spec), ...GLOBAL_FLAGS };
  const parameters = parametersOf(spec);
  requireKnownFlags(name, flags, words);
  requireCount(
    name,
    parameters.filter(({ isPositional }) => isPositional),
    words.positionals,
  );
  const texts: string[] = [];
  const shield = (text: string): string => `#${texts.push(text) - 1}`;
  const argv = [wordsOf(name).word, ...words.positionals.map(shield)];
  for (const [flag, value] of words.flags) {
    const isSwitch = value === null || (flags as Record<string, Options>)[flag]?.type === 'boolean';
    argv.push(`--${flag}=${isSwitch ? (value ?? 'true') : shield(value)}`);
  }
  const shape = `${name} ${argv.join(' ')}`;
  const values = parsedShapes.get(shape) ?? parse(name, spec, flags, argv);
  if (parsedShapes.size < MOST_SHAPES && shape.length < 500) parsedShapes.set(shape, values);
  const restore = (value: unknown): unknown =>
    typeof value === 'string' ? texts[Number(value.slice(1))] : value;
  const globals = Object.keys(GLOBAL_FLAGS).map((key) => ({ key, kind: 'global' }));
  const entries = [...parameters, ...globals].flatMap(({ key, kind }) => {
    const given = [values[flagOf(key)] ?? []].flat().map(restore);
    if (given.length > 1 && kind === 'value') {
      throw new WorkflowError('usage', `--${flagOf(key)} is given more than once`, helpHint(name));
    }
    return given.length === 0 ? [] : [[key, kind === 'values' ? given : given.at(-1)] as const];
  });
  return Object.fromEntries(entries);
}

function parse(
  name: string,
  spec: VerbSpec,
  flags: Record<string, Options>,
  argv: string[],
): Record<string, unknown> {
  try {
    newParser()
      .command(synopsisOf(wordsOf(name).word, spec), false, flags, (values) => {
        throw new Accepted(values);
      })
      .fail((message, error) => {
        throw error ?? new WorkflowError('usage', message, helpHint(name));
      })
      .parseSync(argv);
  } catch (error) {
    if (error instanceof Accepted) return error.values;
    throw error;
  }
  throw new Error(`yargs did not run the handler of ${name}`);
}
