// The verb table.
import * as z from 'zod';
import { type ErrorJson, WorkflowError } from '../model/errors.js';
import { excerpt } from '../model/text.js';
import { likelyMeant } from '../model/vocabulary.js';
import { ATTENTION_VERBS } from './attention-verbs.js';
import { CHANNEL_VERBS } from './channel-verbs.js';
import { COST_VERBS } from './cost-verbs.js';
import { DISPATCH_VERBS } from './dispatch-verbs.js';
import { DOCTOR_VERBS } from './doctor-verbs.js';
import { EDITING_VERBS } from './editing-verbs.js';
import { FORGE_VERBS } from './forge-verbs.js';
import { FRONT_VERBS } from './front-verbs.js';
import { HISTORY_VERBS } from './history-verbs.js';
import { HOME_VERBS } from './home-verbs.js';
import { INTERCHANGE_VERBS } from './interchange-verbs.js';
import { LANE_VERBS } from './lane-verbs.js';
import { MAIL_VERBS } from './mail-verbs.js';
import { ORDER_VERBS } from './order-verbs.js';
import { QUERY_VERBS } from './query-verbs.js';
import { READING_VERBS, VIEWING_VERBS } from './reading-verbs.js';
import { REQUEST_VERBS } from './request-verbs.js';
import { UPDATE_VERBS } from './update-verbs.js';
import type { AnswerSpec, Server, VerbSpec } from './verb-spec.js';
import { WORK_VERBS } from './work-verbs.js';
import { WORKING_VERBS } from './working-verbs.js';

export const VERBS = {
  ...READING_VERBS,
  ...VIEWING_VERBS,
  ...LANE_VERBS,
  ...QUERY_VERBS,
  ...EDITING_VERBS,
  ...UPDATE_VERBS,
  ...WORKING_VERBS,
  ...REQUEST_VERBS,
  ...ORDER_VERBS,
  ...ATTENTION_VERBS,
  ...DISPATCH_VERBS,
  ...WORK_VERBS,
  ...FORGE_VERBS,
  ...COST_VERBS,
  ...HISTORY_VERBS,
  ...INTERCHANGE_VERBS,
  ...HOME_VERBS,
  ...DOCTOR_VERBS,
  ...FRONT_VERBS,
  ...MAIL_VERBS,
  ...CHANNEL_VERBS,
};

type VerbsByHeading = Readonly<Record<string, Readonly<Record<string, VerbSpec>>>>;

/** The words that can follow `supercode`. */
export type CommandName = 'workflow' | 'message';

/** Each command's verbs, under their headings. */
export const VERB_GROUPS: Readonly<Record<CommandName, VerbsByHeading>> = {
  workflow: {
    'Read the board': { ...VIEWING_VERBS, ...LANE_VERBS, ...READING_VERBS },
    'Save and complete queries': QUERY_VERBS,
    'Write cards': { ...EDITING_VERBS, ...UPDATE_VERBS },
    'Move work along': { ...WORKING_VERBS, ...REQUEST_VERBS, ...ORDER_VERBS, ...WORK_VERBS },
    'Deal with what needs a person': ATTENTION_VERBS,
    'Run workers': DISPATCH_VERBS,
    'Work with GitHub or Gitea': FORGE_VERBS,
    'Account for work': COST_VERBS,
    'Follow and take back changes': HISTORY_VERBS,
    'Bring cards in or out': INTERCHANGE_VERBS,
    'Connect other programs': FRONT_VERBS,
    'Set up and run': { ...HOME_VERBS, ...DOCTOR_VERBS },
  },
  message: { 'Send and read mail': MAIL_VERBS },
};

export type VerbName = keyof typeof VERBS;
/** What a caller gives. */
export type VerbInput<Name extends VerbName> = z.input<(typeof VERBS)[Name]['input']>;
/** What a handler gets. */
export type Parsed<Name extends VerbName> = z.output<(typeof VERBS)[Name]['input']>;

/** What a verb answers. */
export type Results = {
  [Name in VerbName]: (typeof VERBS)[Name]['answer'] extends AnswerSpec<infer T> ? T : never;
};

/** The verbs whose declarations fit `Wanted`, such as `{ place: 'read' }`. */
export type VerbsWith<Wanted> = {
  [Name in VerbName]: (typeof VERBS)[Name] extends Wanted ? Name : never;
}[VerbName];

export type ServedBy<By extends Server> = {
  [Name in VerbName]: By extends (typeof VERBS)[Name]['servedBy'][number] ? Name : never;
}[VerbName];

export const VERB_NAMES = Object.keys(VERBS) as readonly VerbName[];

export function specOf(name: VerbName): VerbSpec {
  return VERBS[name];
}

export function servedBy<By extends Server>(server: By): ServedBy<By>[] {
  return VERB_NAMES.filter((name) => specOf(name).servedBy.includes(server)) as ServedBy<By>[];
}

export type ValueSchema = z.core.JSONSchema.JSONSchema;

/** The JSON Schema of each value that a caller can give. */
export function valueSchemasOf(name: VerbName): Record<string, ValueSchema> {
  const { properties = {} } = z.toJSONSchema(VERBS[name].input, { io: 'input' });
  return properties as Record<string, ValueSchema>;
}

const NAMES: ReadonlyMap<string, VerbName> = new Map(
  VERB_NAMES.flatMap((name) =>
    [name, ...(VERBS[name].aliases ?? [])].map((word) => [word, name] as const),
  ),
);

const FOR_ROLES = '`assign ID NAME`, or `roles` in the file that `lanes --init` writes';

/** Verbs of Volter's `supercode workflow`, with what to use here. */
const VOLTER_VERBS: ReadonlyMap<string, string> = new Map([
  ['adopt', '`init --document PATH` for a document, or `claim ID` for a card'],
  ['start', '`claim ID`, or `resume ID` for a card created with --no-start'],
  ['roles', FOR_ROLES],
  ['role', FOR_ROLES],
]);

/** Other task tools' names for our verbs. A guess by spelling would suggest the wrong one. */
const SYNONYMS: ReadonlyMap<string, VerbName> = new Map([
  ['add', 'create'],
  ['new', 'create'],
  ['view', 'show'],
  ['find', 'search'],
  ['done', 'complete'],
  ['close', 'complete'],
  ['finish', 'complete'],
  ['rm', 'archive'],
  ['remove', 'archive'],
  ['delete', 'archive'],
]);

/** How a verb is typed: `show` is `workflow` and `show`, `message show` is `message` and `show`. */
export function wordsOf(name: string): { command: CommandName; word: string } {
  const word = name.replace(/^message /, '');
  return { command: word === name ? 'workflow' : 'message', word };
}

export function helpHint(name: string): string {
  const { command, word } = wordsOf(name);
  return `See \`supercode ${command} ${word} --help\`.`;
}

/** The errors inside an answer, as when `complete` fails for one card of several. */
export function failuresIn(name: VerbName, answer: unknown): ErrorJson[] {
  return specOf(name).answer.failuresIn?.(answer as never) ?? [];
}

/** The command that a verb follows; `workflow` for one that both have. */
export function commandOf(word: string): CommandName | undefined {
  if (NAMES.has(word)) return 'workflow';
  return NAMES.has(`message ${word}`) ? 'message' : undefined;
}

function hintForUnknown(given: string): string {
  const { command, word } = wordsOf(given);
  const known = [...NAMES].flatMap(([each, name]) =>
    specOf(name).isInternal ? [] : wordsOf(each),
  );
  if (word === 'message') return 'Its verbs follow `supercode message`, with no `workflow`.';
  const other = known.find((each) => each.word === word);
  if (other) return `Did you mean \`supercode ${other.command} ${word}\`?`;
  const own = known.filter((each) => each.command === command).map((each) => each.word);
  const meant = (command === 'workflow' && SYNONYMS.get(word)) || likelyMeant(word, own);
  return meant ? `Did you mean \`${meant}\`?` : `Run \`supercode ${command} --help\` for the list.`;
}

export function verbNamed(given: string): VerbName {
  const name = NAMES.get(given);
  if (name) return name;
  const ours = VOLTER_VERBS.get(given);
  if (ours) throw new WorkflowError('usage', `this supercode has no \`${given}\``, `Use ${ours}.`);
  const message = `"${excerpt(wordsOf(given).word)}" is not a verb`;
  throw new WorkflowError('usage', message, hintForUnknown(given));
}
