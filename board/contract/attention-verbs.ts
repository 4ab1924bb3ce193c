// Verbs for what needs a person.
import { flag, id, line, words } from './inputs.js';
import { answerOf, boardVerb, cardVerb, oneCard, optional } from './verb-spec.js';

/** Most urgent first. */
export const ATTENTION_KINDS = [
  'request',
  'question',
  'review',
  'failure',
  'conflict',
  'late',
  'budget',
  'finding',
  'dispatcher',
] as const;
export type AttentionKind = (typeof ATTENTION_KINDS)[number];

/** A call that deals with a need. `answer` and `comment` also take the person's `text`. */
export type ActionJson =
  | { verb: 'answer'; input: { id: string; to: string } }
  | { verb: 'comment'; input: { id: string } }
  | { verb: 'complete'; input: { ids: string[]; reviewed_sha?: string } }
  | { verb: 'unblock'; input: { ids: string[] } }
  | { verb: 'goto'; input: { id: string; status: string } }
  | { verb: 'block'; input: { id: string; waiting_on: string[] } };

export interface AttentionJson {
  /** Null for what is not about one card. */
  id: string | null;
  /** The card's title, or else the name of a board, a lane, a machine, a message or a file. */
  title: string;
  kind: AttentionKind;
  /** The question or the cause. */
  reason: string;
  /** Null where no home has recorded it. */
  since: number | null;
  /** The shell command that deals with it. A `-` in it reads text from standard input. */
  next: string;
  /** The same for a program, where `next` changes a card. */
  action: ActionJson | null;
}

export const ATTENTION_VERBS = {
  attention: boardVerb(
    {
      summary: 'List what needs a person, most urgent first',
      everyday: 11,
      details:
        'Requested moves, questions, reviews, failures, conflicts, late cards, a spent budget, findings, and a dispatcher that has gone quiet or that a full lane stops. Each comes with the command that deals with it.',
      example: 'attention --mine',
      servedBy: ['web'],
      answer: answerOf<AttentionJson[]>(),
      isReadOnly: true,
    },
    { mine: optional(flag, 'leave out what someone else is named for') },
  ),
  answer: cardVerb(
    {
      summary: 'Answer the question that a card waits on',
      details: 'It lifts that wait, and replies to an awaited message.',
      example: 'answer t_1a2b "Euros"',
      servedBy: ['mcp', 'web'],
      answer: oneCard('Answered'),
    },
    {
      id,
      text: words.describe('the answer'),
      to: optional(line, 'a message id or `pause`; by default the first question'),
    },
  ),
};
