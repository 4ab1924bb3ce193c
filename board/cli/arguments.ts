// Reads a verb's arguments from the words of a command line.
import type { Argv, Options } from 'yargs';
import { type VerbSpec, flagOf, parametersOf, synopsisOf } from '../contract/verb-spec.js';
import { helpHint, wordsOf } from '../contract/verbs.js';
import { type Words, isSwitch } from '../contract/words.js';
import { WorkflowError } from '../model/errors.js';
import { excerpt } from '../model/text.js';
import { likelyMeant } from '../model/vocabulary.js';
import loadYargs from './load-yargs.cjs';

export const COMMAND = 'supercode workflow';

/** yargs's prefix for a false switch. Its default, `no-`, starts some of our flags. */
const NEGATION = '!';
/** Prefixes a positional's name. Otherwise yargs also accepts it as a flag, and drops one value. */
const SLOT = '_';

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
    flags.map(({ key, kind, description, aliases: alias }) => [
      flagOf(key),
      { type: kind === 'flag' ? 'boolean' : 'string', describe: description, alias },
    ]),
  );
}

/** A fresh one each time: an instance keeps the state of its last parse. */
export function newParser(): Argv {
  return loadYargs()([])
    .scriptName(COMMAND)
    .detectLocale(false)
    .exitProcess(false)
    .help(false)
    .version(false)
    .parserConfiguration({
      'negation-prefix': NEGATION,
      'camel-case-expansion': false,
      'dot-notation': false,
      'parse-numbers': false,
      'parse-positional-numbers': false,
    });
}

type Arguments = Record<string, unknown> & { board?: string; as?: string; json?: boolean };

const MOST_SHAPES = 1000;
/** Parses are cached, since yargs is most of a call's cost and masked command lines repeat. */
const parsedShapes = new Map<string, Record<string, unknown>>();

/** Thrown by the handler, which saves yargs from rendering help that nobody asked for. */
class Accepted extends Error {
  constructor(readonly values: Record<string, unknown>) {
    super('accepted');
  }
}

/** Replaces each value with `#<index>`. Returns those words for yargs, and the values. */
function masked(name: string, words: Words): { argv: string[]; texts: string[] } {
  const texts: string[] = [];
  const mask = (text: string): string => `#${texts.push(text) - 1}`;
  const positionals = words.positionals.map(mask);
  const flags = words.flags.map(([flag, value]) => {
    if (value === null || (isSwitch(flag) && value === 'true')) return `--${flag}`;
    return isSwitch(flag) && value === 'false'
      ? `--${NEGATION}${flag}`
      : `--${flag}=${mask(value)}`;
  });
  return { argv: [wordsOf(name).word, ...positionals, ...flags], texts };
}

/** A line that has no flag, and one value for each positional, needs no parser. Null for any other. */
function onlyPositionals(spec: VerbSpec, { flags, positionals }: Words): Arguments | null {
  if (flags.length > 0 || positionals.length !== spec.positionals.length) return null;
  const slots = parametersOf(spec).filter(({ isPositional }) => isPositional);
  return Object.fromEntries(
    slots.map(({ key, kind }, at) => [
      key,
      kind === 'values' ? [positionals[at]] : positionals[at],
    ]),
  );
}

/**
 * The values of a verb's parameters and of the global flags, by key. yargs sees a number in place
 * of each value, because it would take `- item`, `"q"` or a last word `help` for something else.
 */
export function readArguments(name: string, spec: VerbSpec, words: Words): Arguments {
  const plain = onlyPositionals(spec, words);
  if (plain) return plain;
  const { argv, texts } = masked(name, words);
  const shape = `${name} ${argv.join(' ')}`;
  const values = parsedShapes.get(shape) ?? parse(name, spec, argv, words);
  if (parsedShapes.size < MOST_SHAPES && shape.length < 500) parsedShapes.set(shape, values);
  const restore = (value: unknown): unknown =>
    typeof value === 'string' ? texts[Number(value.slice(1))] : value;
  const globals = Object.keys(GLOBAL_FLAGS).map((key) => ({ key, kind: 'global' }));
  const entries = [...parametersOf(spec), ...globals].flatMap(({ key, kind }) => {
    const given = [values[SLOT + key] ?? values[flagOf(key)] ?? []].flat().map(restore);
    if (given.length > 1 && kind === 'value') {
      throw new WorkflowError('usage', `--${flagOf(key)} is given more than once`, helpHint(name));
    }
    return given.length === 0 ? [] : [[key, kind === 'values' ? given : given.at(-1)] as const];
  });
  return Object.fromEntries(entries);
}

/** yargs's complaints, as a kind and its subjects. Some come in a singular and a plural. */
const COMPLAINTS = {
  'Unknown argument: %s': { one: 'unknown %s', other: 'unknown %s' },
  'Not enough non-option arguments: got %s, need at least %s': {
    one: 'missing %s',
    other: 'missing %s',
  },
  'Not enough arguments following: %s': 'valueless %s',
  'Argument unexpected for: %s': 'valued %s',
};

function usageError(name: string, spec: VerbSpec, complaint: string, words: Words): WorkflowError {
  const [kind, subject = ''] = complaint.split(/,? /);
  const usage = (message: string, hint: string = helpHint(name)): WorkflowError =>
    new WorkflowError('usage', message, hint);
  if (kind === 'missing') return usage(`\`${name}\` needs <${spec.positionals[Number(subject)]}>`);
  if (kind === 'valueless') return usage(`--${subject} needs a value`);
  if (kind === 'valued') return usage(`--${subject} takes no value`);
  if (kind !== 'unknown') return usage(complaint);
  if (subject.startsWith('#')) {
    const extra = excerpt(words.positionals[Number(subject.slice(1))] ?? '');
    const advice =
      'document' in flagsOf(spec) && /\.\w+$/.test(extra)
        ? `Name a file with \`--document ${extra}\`.`
        : 'Put text with spaces in quotes.';
    return usage(`\`${name}\` did not expect "${extra}"`, `${advice} ${helpHint(name)}`);
  }
  const known = Object.entries<Options>({ ...flagsOf(spec), ...GLOBAL_FLAGS });
  const flags = known.flatMap(([flag, { alias = [] }]) => [flag, alias].flat());
  const hint =
    flagAdvice(name, subject, flags) ??
    `${helpHint(name)} Put -- before text that looks like a flag.`;
  return usage(`\`${name}\` has no flag --${excerpt(subject)}`, hint);
}

/** The flag or the verb that does what an unknown flag was probably meant to. */
function flagAdvice(name: string, typed: string, flags: readonly string[]): string | undefined {
  const longer = flags.filter((flag) =>
    [typed, typed.replace(/s$/, '')].some((word) => flag.endsWith(`-${word}`)),
  );
  if (longer.length > 0) return `Did you mean --${longer.join(' or --')}?`;
  if (['edit', 'set', 'update'].includes(name)) {
    if (/^(title|body)$/.test(typed)) return `Use \`edit ID --${typed} TEXT\`.`;
    if (/^labels?$/.test(typed)) return 'Use `update ID --add-label LABEL`.';
    if (/^(assignee|status|due|priority)$/.test(typed))
      return `Use \`update ID --${typed} VALUE\`.`;
  }
  const meant = likelyMeant(typed, flags);
  return meant && `Did you mean --${meant}?`;
}

function parse(
  name: string,
  spec: VerbSpec,
  argv: string[],
  words: Words,
): Record<string, unknown> {
  const flags = Object.entries<Options>({ ...flagsOf(spec), ...GLOBAL_FLAGS }).map(
    ([flag, options]) => [flag, { ...options, nargs: options.type === 'string' ? 1 : 0 }] as const,
  );
  try {
    newParser()
      .strict()
      .updateStrings(COMPLAINTS as unknown as Record<string, string>)
      .command(
        synopsisOf(wordsOf(name).word, spec).replaceAll(/[<[]/g, `$&${SLOT}`),
        false,
        Object.fromEntries(flags),
        (values) => {
          throw new Accepted(values);
        },
      )
      .fail((complaint, error) => {
        throw error && error.name !== 'YError' ? error : usageError(name, spec, complaint, words);
      })
      .parseSync(argv);
  } catch (error) {
    if (error instanceof Accepted) return error.values;
    throw error;
  }
  throw new Error(`yargs did not run the handler of ${name}`);
}
