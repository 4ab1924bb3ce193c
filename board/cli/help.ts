// Describes the verbs from their table, as `--help`.
import { type VerbSpec, parametersOf, synopsisOf } from '../contract/verb-spec.js';
import { type CommandName, VERBS, VERB_GROUPS, type VerbName, wordsOf } from '../contract/verbs.js';
import { GLOBAL_FLAGS, flagsOf, newParser } from './arguments.js';

const WIDTH = 100;

const INTRODUCTIONS: Record<CommandName, { about: string; examples: string[] }> = {
  workflow: {
    about:
      'A task board that lives in files, for people and coding agents.\nFor mail between them, run `supercode message --help`.',
    examples: ['init', 'create "Export invoices"', 'board'],
  },
  message: {
    about: 'Mail between workers and people. For the board, run `supercode workflow --help`.',
    examples: ['send ada "Which currency?" --needs-reply', 'inbox --wait'],
  },
};

function wrapped(text: string, width: number): string {
  return text.replaceAll(new RegExp(`(?=.{${width + 1}})(.{1,${width}}) `, 'g'), '$1\n');
}

function columns(rows: readonly (readonly [string, string])[]): string {
  return rows.map(([left, right]) => `  ${left.padEnd(17)}${right}`).join('\n');
}

type Verbs = readonly (readonly [string, VerbSpec])[];

function summaries(heading: string, verbs: Verbs): string {
  return `${heading}:\n${columns(verbs.map(([name, { summary }]) => [wordsOf(name).word, summary]))}`;
}

/** The everyday verbs with their summaries, then only the names of the others. */
function shortList(groups: readonly (readonly [string, Verbs])[]): string[] {
  const everyday = groups
    .flatMap(([, verbs]) => verbs)
    .filter(([, { everyday: place }]) => place !== undefined)
    .toSorted(([, one], [, other]) => (one.everyday ?? 0) - (other.everyday ?? 0));
  const indent = Math.max(...groups.map(([heading]) => heading.length)) + 4;
  const others = groups.map(([heading, verbs]) => {
    const names = verbs.flatMap(([name, spec]) => (spec.everyday ? [] : name));
    const lines = wrapped(names.join(', '), WIDTH - indent);
    return `  ${heading}`.padEnd(indent) + lines.replaceAll('\n', `\n${' '.repeat(indent)}`);
  });
  return [
    summaries('Everyday verbs', everyday),
    `More verbs (\`--help --all\` says what each does):\n${others.join('\n')}`,
  ];
}

/** `manual` is the path of the manual's index. */
export function generalHelp(command: CommandName, isFull: boolean, manual: string): string {
  const { about, examples } = INTRODUCTIONS[command];
  const groups = Object.entries(VERB_GROUPS[command]).map(
    ([heading, verbs]) => [heading, Object.entries(verbs)] as const,
  );
  const list =
    isFull || groups.length === 1
      ? groups.map(([heading, verbs]) => summaries(heading, verbs))
      : shortList(groups);
  const flags = Object.entries(GLOBAL_FLAGS).map(
    ([flag, { describe }]) => [`--${flag}`, describe] as const,
  );
  const blocks = [
    `supercode ${command} <verb> [flags]`,
    about,
    ...list,
    `Options:\n${columns(flags)}`,
    ['Examples:', ...examples.map((example) => `  supercode ${command} ${example}`)].join('\n'),
    `Run \`supercode ${command} <verb> --help\` for a verb's flags and an example.\nThe manual starts at ${manual}`,
  ];
  return `${blocks.join('\n\n')}\n`;
}

export async function verbHelp(name: VerbName): Promise<string> {
  const spec = VERBS[name];
  const { command, word } = wordsOf(name);
  const flags = flagsOf(spec);
  const slots = parametersOf(spec).filter(({ isPositional }) => isPositional);
  const opening = [
    `supercode ${command} ${synopsisOf(word, spec)}`,
    wrapped(
      [`${spec.summary}.`, spec.details, spec.aliases && `Also: ${spec.aliases.join(', ')}.`]
        .filter(Boolean)
        .join(' '),
      WIDTH,
    ),
    slots.length > 0 &&
      `Arguments:\n${columns(slots.map(({ key, description }) => [key, description]))}`,
  ];
  const help = await newParser()
    .options({ ...flags, ...GLOBAL_FLAGS })
    .group(Object.keys(flags), 'Flags:')
    .group(Object.keys(GLOBAL_FLAGS), 'Flags of every verb:')
    .wrap(WIDTH)
    .getHelp();
  const example = `Example:\n  supercode ${command} ${spec.example}`;
  return `${[...opening.filter(Boolean), help, example].join('\n\n')}\n`;
}
