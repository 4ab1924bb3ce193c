// The verb table.
import type * as z from 'zod';
import { WorkflowError } from '../model/errors.js';
import { excerpt } from '../model/text.js';
import { likelyMeant } from '../model/vocabulary.js';
import { EDITING_VERBS, READING_VERBS, WORKING_VERBS } from './card-verbs.js';
import { DISPATCH_VERBS } from './dispatch-verbs.js';
import { HISTORY_VERBS, HOME_VERBS } from './home-verbs.js';
import { MAIL_VERBS } from './mail-verbs.js';
import type { VerbSpec } from './verb-spec.js';

export const VERBS = {
  ...READING_VERBS,
  ...EDITING_VERBS,
  ...WORKING_VERBS,
  ...DISPATCH_VERBS,
  ...HISTORY_VERBS,
  ...HOME_VERBS,
  ...MAIL_VERBS,
};

export const VERB_GROUPS: Readonly<Record<string, Readonly<Record<string, VerbSpec>>>> = {
  'Read the board': READING_VERBS,
  'Write cards': EDITING_VERBS,
  'Move work along': WORKING_VERBS,
  'Run workers': DISPATCH_VERBS,
  'Follow and take back changes': HISTORY_VERBS,
  'Set up and run': HOME_VERBS,
};

export type VerbName = keyof typeof VERBS;
/** What a caller gives. */
export type VerbInput<Name extends VerbName> = z.input<(typeof VERBS)[Name]['input']>;
/** What a handler gets. */
export type Parsed<Name extends VerbName> = z.output<(typeof VERBS)[Name]['input']>;

const NAMES: ReadonlyMap<string, VerbName> = new Map(
  (Object.keys(VERBS) as VerbName[]).flatMap((name) =>
    [name, ...(VERBS[name].aliases ?? [])].map((word) => [word, name] as const),
  ),
);

/** Verbs of Volter's `supercode workflow`, with what to use here. */
const VOLTER_VERBS: ReadonlyMap<string, string> = new Map([
  ['request-state', '`goto ID STATUS`'],
  ['adopt', '`init --document PATH` for a document, or `claim ID` for a card'],
  ['start', '`claim ID`, or `resume ID` for a card created with --no-start'],
  ['roles', '`assign ID NAME`'],
  ['role', '`assign ID NAME`'],
]);

export function verbNamed(word: string): VerbName {
  const name = NAMES.get(word);
  if (name) return name;
  const ours = VOLTER_VERBS.get(word);
  if (ours) throw new WorkflowError('usage', `this supercode has no \`${word}\``, `Use ${ours}.`);
  const meant = likelyMeant(word, [...NAMES.keys()]);
  const hint = meant
    ? `Did you mean \`${meant}\`?`
    : 'Run `supercode workflow --help` for the list.';
  throw new WorkflowError('usage', `"${excerpt(word)}" is not a verb`, hint);
}
