import { parametersOf, synopsisOf } from '../contract/verb-spec.js';
import { VERBS, VERB_GROUPS, type VerbName } from '../contract/verbs.js';
import { COMMAND, GLOBAL_FLAGS, flagsOf, newParser } from './arguments.js';

const WIDTH = 100;
const WHOLE_LINE = new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}}) `, 'g');

function columns(rows: readonly (readonly [string, string])[]): string {
  return rows.map(([left, right]) => `  ${left.padEnd(17)}${right}`).join('\n');
}

export async function generalHelp(): Promise<string> {
  const groups = Object.entries(VERB_GROUPS).map(
    ([heading, verbs]) =>
      `${heading}:\n${columns(Object.entries(verbs).map(([name, { summary }]) => [name, summary]))}`,
  );
  const opening = [`${COMMAND} <verb> [flags]`, 'A task board that lives in files.', ...groups];
  const help = await newParser()
    .options(GLOBAL_FLAGS)
    .example(`${COMMAND} init --commit`, '')
    .example(`${COMMAND} create "Export invoices"`, '')
    .epilogue(`Run \`${COMMAND} <verb> --help\` for a verb's flags and an example.`)
    .wrap(WIDTH)
    .getHelp();
  return `${opening.join('\n\n')}\n\n${help}\n`;
}

export async function verbHelp(name: VerbName): Promise<string> {
  const spec = VERBS[name];
  const flags = flagsOf(spec);
  const slots = parametersOf(spec).filter(({ isPositional }) => isPositional);
  const opening = [
    `${COMMAND} ${synopsisOf(name, spec)}`,
    [`${spec.summary}.`, spec.details, spec.aliases && `Also: ${spec.aliases.join(', ')}.`]
      .filter(Boolean)
      .join(' ')
      .replaceAll(WHOLE_LINE, '$1\n'),
    slots.length > 0 &&
      `Arguments:\n${columns(slots.map(({ key, description }) => [key, description]))}`,
  ];
  const help = await newParser()
    .options({ ...flags, ...GLOBAL_FLAGS })
    .group(Object.keys(flags), 'Flags:')
    .group(Object.keys(GLOBAL_FLAGS), 'Flags of every verb:')
    .wrap(WIDTH)
    .getHelp();
  const example = `Example:\n  ${COMMAND} ${spec.example}`;
  return `${[...opening.filter(Boolean), help, example].join('\n\n')}\n`;
}
