// The questions that a card waits on, and the comments that record them and their answers. All of it
// is on the card, so it is the same in every clone, and every release carries it along.
import { type Card, type Comment, type Pause, isOpen, isWaiting } from './card.js';
import type { Message } from './mail.js';
import { isSameName } from './notation.js';
import { normalizeText } from './text.js';

export interface Question {
  /** The awaited message, in lower case. Null for a pause with a reason. */
  readonly message: string | null;
  readonly by: string | null;
  /** The person or group that a message was sent to. */
  readonly to: string | null;
  /** Null for a message whose home has not put it on the card. */
  readonly text: string | null;
  /** The index of the comment that asks it, or -1. */
  readonly at: number;
}

const NONE: readonly never[] = [];
const LONGEST_QUOTE = 20_000;
const ASKED = /^Question (m-[0-9a-f]+) to ([^\n]+):\n\n((?:>[^\n]*(?:\n|$))*)/;
const MESSAGE_ANSWERED = /^Answer to (m-[0-9a-f]+):\n\n/;
const PAUSE_ANSWERED = 'Answer to the question';

function quotation(text: string): string {
  return text
    .split('\n')
    .map((line) => `> ${line}`.trimEnd())
    .join('\n');
}

export function quoted({ subject, body }: Message): string {
  const cut =
    body.length > LONGEST_QUOTE ? `${body.slice(0, LONGEST_QUOTE).toWellFormed()}…` : body;
  return quotation(subject === null ? cut : `${subject}\n\n${cut}`);
}

/** The body of the comment that shows an awaited message in every clone. */
export function questionComment(message: Message): string {
  return normalizeText(`Question ${message.id} to ${message.address}:\n\n${quoted(message)}`);
}

export function messageAskedIn({ body }: Comment): string | undefined {
  return body.startsWith('Question m-') ? ASKED.exec(body)?.[1] : undefined;
}

export function questionOfMessage({ comments }: Card, id: string): Question {
  const at = comments.findLastIndex((comment) => messageAskedIn(comment) === id);
  const [, , to = null, quote] = ASKED.exec(comments[at]?.body ?? '') ?? [];
  const text = quote?.replaceAll(/^> ?/gm, '').trim() ?? null;
  return { message: id, by: comments[at]?.author ?? null, to, text, at };
}

/** Whether a comment has the whole text of which a pause's reason is the one line. */
function repeatsReason({ author, body }: Comment, { by, reason }: Pause): boolean {
  if (by === null || reason === null || !isSameName(author, by)) return false;
  const oneLine = (text: string): string => text.replaceAll(/\s+/g, ' ').trim();
  return oneLine(body.slice(0, 4 * reason.length + 100)).startsWith(
    oneLine(reason).replace(/…$/, ''),
  );
}

function questionOfPause({ comments }: Card, paused: Pause): Question {
  const found = comments.findLastIndex((comment) => repeatsReason(comment, paused));
  // A person's short question is no comment, so one that has its answer is from an earlier time.
  const isOld = found >= 0 && comments.slice(found).some(answersPause);
  return { message: null, by: paused.by, to: null, text: paused.reason, at: isOld ? -1 : found };
}

/** In the order in which they are answered: as their comments stand, then those that have none. */
export function questionsOf(card: Card): readonly Question[] {
  if (!isWaiting(card) || !isOpen(card)) return NONE;
  const place = ({ at }: Question): number => (at < 0 ? card.comments.length : at);
  return [
    ...(card.paused?.reason ? [questionOfPause(card, card.paused)] : []),
    ...card.waitingOn.map((id) => questionOfMessage(card, id.toLowerCase())),
  ].toSorted((a, b) => place(a) - place(b));
}

/** Whether `after` waits on a question that `before` did not, be it in the same words again. */
export function asksAnew(before: Card, after: Card): boolean {
  const earlier = questionsOf(before);
  const timeOf = ({ comments }: Card, { at }: Question): unknown => comments[at]?.createdAt;
  const isEarlier = (now: Question): boolean =>
    earlier.some((was) =>
      now.message === null
        ? was.message === null &&
          was.text === now.text &&
          timeOf(before, was) === timeOf(after, now)
        : was.message === now.message,
    );
  return !questionsOf(after).every(isEarlier);
}

/** The card with that wait lifted, and a comment. A pause's reason goes, so the comment quotes it. */
export function withAnswer(card: Card, { message, by, text }: Question, answer: Comment): Card {
  const lead =
    message === null
      ? `${PAUSE_ANSWERED}${by === null ? '' : ` of ${by}`}:\n\n${quotation(text ?? '')}`
      : `Answer to ${message}:`;
  return {
    ...card,
    paused: message === null ? null : card.paused,
    waitingOn: card.waitingOn.filter((id) => id.toLowerCase() !== message),
    comments: [...card.comments, { ...answer, body: normalizeText(`${lead}\n\n${answer.body}`) }],
  };
}

function answersPause({ body }: Comment): boolean {
  return body.startsWith(PAUSE_ANSWERED);
}

/** The message that a comment records the answer to, with that answer. */
export function messageAnswerIn({ body }: Comment): { id: string; text: string } | null {
  const [lead, id] = (body.startsWith('Answer to m-') && MESSAGE_ANSWERED.exec(body)) || [];
  return lead && id ? { id, text: body.slice(lead.length) } : null;
}

export function isRecordedAnswer(comment: Comment): boolean {
  return answersPause(comment) || messageAnswerIn(comment) !== null;
}
