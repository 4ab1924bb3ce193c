// `Answer: …`, typed by hand on a card that waits. It is found in the card as it reads, so one set of
// rules serves every backing.
import { hash } from 'node:crypto';
import { type Card, type Comment, isWaiting } from './card.js';
import { valueOf, withValue } from './fields.js';
import { isSameName } from './notation.js';
import { ownKey, withOwnField } from './own-fields.js';
import { type Question, asksAnew, questionsOf, withAnswer } from './questions.js';
import { isBlank, normalizeText } from './text.js';

const LEAD = /^\s*(?:[-*+]\s+)?([*_]{0,3})answer([*_]{0,3}) ?:(?!\/\/|:)(.*)$/i;
const FENCE = /^\s*(?:[-*+]\s+)?(```|~~~)/;
/** A text that asks for itself, such as a list of common questions, has its own answers. */
const OWN_QUESTION = /^[^\w\r\n]*(?:q|question)[ \d*_]*:/im;

/** What follows `Answer:` on a line; null for any other line. */
export function answerOnLine(line: string): string | null {
  const [, opening, closing, rest] = LEAD.exec(line) ?? [];
  if (rest === undefined) return null;
  // Emphasis that is still open ends after the colon, or else with the line.
  return (opening && !closing ? rest.replace(/^[*_]+|(?<![*_])[*_]+$/, '') : rest).trim();
}

interface Passage {
  readonly text: string;
  /** The whole text without this passage. */
  readonly rest: () => string;
}

/** Each runs to the next, or to the end of the text or, with `isProse`, of its paragraph. */
function passagesIn(whole: string, isProse: boolean): (Passage & { isFirst: boolean })[] {
  if (!/answer/i.test(whole) || (isProse && OWN_QUESTION.test(whole))) return [];
  const lines = whole.split('\n');
  let fence: string | undefined;
  const starts = lines.flatMap((line, at) => {
    const mark = FENCE.exec(line)?.[1];
    if (mark && (fence ?? mark) === mark) fence = fence ? undefined : mark;
    return !fence && answerOnLine(line) !== null ? [at] : [];
  });
  return starts.flatMap((start, index) => {
    const own = lines.slice(start, starts[index + 1]);
    own[0] = answerOnLine(own[0] ?? '') ?? '';
    const first = own.findIndex((line) => !isBlank(line));
    if (first < 0) return [];
    const gap = isProse ? own.findIndex((line, at) => at > first && isBlank(line)) : -1;
    const taken = gap < 0 ? own : own.slice(0, gap);
    const count = taken.length + Number(gap >= 0 && isBlank(lines[start - 1] ?? ''));
    const rest = (): string => normalizeText(lines.toSpliced(start, count).join('\n'));
    return { text: normalizeText(taken.join('\n')), rest, isFirst: start === 0 };
  });
}

/** Text that has the form of an answer, whether or not it is one. */
interface Candidate {
  readonly place: 'field' | 'text' | 'comment';
  readonly text: string;
  /** The index of the comment that it is in. */
  readonly at?: number;
  /** Set if it is the start of that comment, and so has the comment's author. */
  readonly signed?: Comment;
  readonly removed: () => Card;
}

function inComment(card: Card, given: Comment, at: number): Candidate[] {
  // `- Answer: …` reads as a comment by someone of that name.
  const isLead = given.author !== null && answerOnLine(`${given.author}:`) !== null;
  const comment = isLead ? { ...given, author: null, body: `Answer: ${given.body}` } : given;
  return passagesIn(comment.body, false).map(({ text, rest, isFirst }) => ({
    place: 'comment',
    text,
    at,
    signed: isFirst ? comment : undefined,
    removed(): Card {
      const left = rest() === '' ? [] : [{ ...comment, body: rest() }];
      return { ...card, comments: card.comments.toSpliced(at, 1, ...left) };
    },
  }));
}

function candidatesOn(card: Card): Candidate[] {
  const inText = (
    whole: string,
    put: (rest: string) => Partial<Card>,
    mayLead = false,
  ): Candidate[] =>
    passagesIn(whole, true)
      .filter(({ isFirst }) => mayLead || !isFirst)
      .map(({ text, rest }): Candidate => {
        return { place: 'text', text, removed: () => ({ ...card, ...put(rest()) }) };
      });
  const field = card.fields[ownKey(card, 'answer') ?? '']?.trim();
  const removed = (): Card => withOwnField(card, 'answer', null);
  return [
    ...(field ? [{ place: 'field', text: field, removed } as const] : []),
    ...inText(card.body, (body) => ({ body }), true),
    ...card.acceptance.flatMap((item, at) =>
      inText(item.text, (text) => ({ acceptance: card.acceptance.with(at, { ...item, text }) })),
    ),
    ...inText(card.result ?? '', (result) => ({ result })),
    ...card.comments.flatMap((comment, at) => inComment(card, comment, at)),
  ];
}

function firstLine(text: string): string {
  return text.split('\n', 1)[0]?.trim() ?? '';
}

/** Only the first line counts, so that typing below an old answer does not make it new. */
function markOf({ place, text }: Candidate): string {
  return hash('sha1', `${place} ${firstLine(text)}`).slice(0, 6);
}

function marksOn(card: Card): string[] {
  return valueOf(card, 'earlierAnswers')?.split(' ') ?? [];
}

/** Each mark leaves out one candidate, so the same words can be typed again. */
function unmarked(candidates: readonly Candidate[], marks: readonly string[]): Candidate[] {
  const left = [...marks];
  return candidates.filter((each) => {
    const at = left.indexOf(markOf(each));
    if (at >= 0) left.splice(at, 1);
    return at < 0;
  });
}

function questionFor(each: Candidate, questions: readonly Question[]): Question | undefined {
  const { place, at, signed, text } = each;
  const pause = questions.find(({ message }) => message === null);
  if (at === undefined) return place === 'field' ? (pause ?? questions[0]) : questions[0];
  const question =
    questions.findLast((one) => one.at >= 0 && one.at <= at) ?? questions.find((one) => one.at < 0);
  // These two hold where the question came from a release that marks no earlier answers.
  const isAskers = signed?.createdAt && question?.by && isSameName(signed.author, question.by);
  const asked = question?.at === at ? (question.text ?? '').toLowerCase() : '';
  const isInQuestion = asked.includes(`answer: ${firstLine(text).toLowerCase()}`);
  return isAskers || isInQuestion ? undefined : question;
}

/**
 * The card with each typed answer moved into the comment that records it, and its wait lifted. It
 * adds no time or name of its own, so every clone that does this writes the same. Returns the same
 * object if there is none.
 */
export function withTypedAnswers(card: Card): Card {
  const questions = questionsOf(card);
  if (questions.length === 0) return card;
  for (const candidate of unmarked(candidatesOn(card), marksOn(card))) {
    const question = questionFor(candidate, questions);
    if (!question) continue;
    const { author = null, createdAt = null } = candidate.signed ?? {};
    const answer = { author, createdAt, body: candidate.text };
    const answered = withAnswer(candidate.removed(), question, answer);
    if (!isWaiting(answered)) return withValue(answered, 'earlierAnswers', null);
    return withTypedAnswers(answered);
  }
  return card;
}

function withMarks(card: Card, marks: readonly string[]): Card {
  const text = marks.length > 0 ? marks.join(' ') : null;
  return text === valueOf(card, 'earlierAnswers') ? card : withValue(card, 'earlierAnswers', text);
}

/** For a question that came by hand or by git: the marks of what was on the card before it. */
export function marksBeforeQuestion(before: Card, after: Card): string[] {
  const isNew = asksAnew(before, after) && marksOn(after).length === 0;
  const remaining = new Set(isNew ? candidatesOn(after).map(markOf) : []);
  if (remaining.size === 0) return [];
  return candidatesOn(before)
    .map(markOf)
    .filter((mark) => remaining.has(mark));
}

export function withEarlierAnswers(card: Card, marks: readonly string[]): Card {
  return isWaiting(card) && marksOn(card).length === 0 ? withMarks(card, marks) : card;
}

/**
 * The card as a write leaves it. What is on it when it asks is marked as no answer, and so is what
 * the asker adds later. The marks go when the wait does.
 */
export function withEarlierAnswersInStep(before: Card, after: Card, actor: string | null): Card {
  const questions = questionsOf(after);
  if (questions.length === 0) return withMarks(after, []);
  const candidates = candidatesOn(after);
  if (asksAnew(before, after)) return withMarks(after, candidates.map(markOf));
  const isAsker = actor !== null && questions.some(({ by }) => isSameName(by, actor));
  const added = unmarked(candidates, candidatesOn(before).map(markOf)).filter(
    ({ at, signed }) => isAsker || (at !== undefined && !signed),
  );
  return withMarks(after, [...marksOn(after), ...added.map(markOf)]);
}
