// A pull request's state, as its card's `PR state` line gives it to every clone. The line only
// informs: what is pushed or merged never depends on it.
import type { Card } from './card.js';
import { valueOf, withValue } from './fields.js';
import { readableOutput } from './terminal-text.js';
import { excerpt, shellWord } from './text.js';

const LONGEST_DETAIL = 300;
const FOLLOWED = 'The card follows its pull request.';
const MEND = 'Mend it on the forge, or run `request-changes ID TEXT`.';

/** For each state: what it says of the pull request, the next step, and whether a person takes that. */
const STATES = {
  open: ['is open', FOLLOWED, false],
  'checks running': ['waits for its checks', FOLLOWED, false],
  'no checks': [
    'has no checks yet',
    'If the repository has none, set `checks: none` under pull_requests.',
    true,
  ],
  'checks failed': ['has failed its checks', MEND, true],
  'changes requested': ['has a request for changes', MEND, true],
  conflict: ['conflicts with its base', MEND, true],
  draft: ['is a draft', 'Mark it as ready on the forge.', true],
  'awaiting review': ['waits for a review', 'Approve it on the forge.', true],
  'awaiting approval': ['waits for your approval', 'Run `complete ID` to have it merged.', true],
  held: ['cannot be merged yet', 'It is merged once that is seen to.', true],
  'ready to merge': ['is ready to merge', 'Merge it on the forge.', true],
  'merge refused': ['was not merged', 'It is tried again; or merge it on the forge.', true],
  'not submitted': [
    'could not be opened or updated',
    'It is tried again; `owner.log` has more.',
    true,
  ],
  merged: ['is merged', FOLLOWED, false],
  closed: ['was closed unmerged', 'Run `unblock ID` or `cancel ID`.', false],
  'left open': ['was left open', 'Merge or close it on the forge.', false],
} as const;

export type PullStateName = keyof typeof STATES;

export interface PullState {
  readonly name: PullStateName;
  readonly detail?: string;
}

const ENDED: readonly PullStateName[] = ['merged', 'closed', 'left open'];

export function pullStateOf(card: Card): PullState | null {
  const text = valueOf(card, 'prState');
  if (text === null) return null;
  const [, name = '', detail] = /^([^:]*)(?:: (.*))?$/.exec(text) ?? [];
  return Object.hasOwn(STATES, name) ? { name: name as PullStateName, detail } : null;
}

export function pullStateText({ name, detail }: PullState): string {
  const said = excerpt(readableOutput(detail ?? ''), LONGEST_DETAIL).trim();
  return said ? `${name}: ${said}` : name;
}

export function withPullState(card: Card, state: PullState | null): Card {
  return withValue(card, 'prState', state && pullStateText(state));
}

/** Null unless the card has a pull request that is still followed. */
export function livePullOf(card: Card): PullState | null {
  const state = pullStateOf(card);
  return state && !ENDED.includes(state.name) ? state : null;
}

export function hasOpenPull(card: Card): boolean {
  return card.pr !== null && livePullOf(card) !== null;
}

export function explainPull(
  { id, pr }: Card,
  { name, detail }: PullState,
): { reason: string; fix: string; needsPerson: boolean } {
  const [says, step, needsPerson] = STATES[name];
  const reason = ['its pull request', pr, says, detail && `(${detail})`].filter(Boolean).join(' ');
  return { reason, fix: step.replaceAll('ID', () => shellWord(id)), needsPerson };
}
