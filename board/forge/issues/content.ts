// Brings an issue's text, labels, assignee and comments to its card, beside what people typed there.
import { isSameValue } from '../../model/card-parts.js';
import { BLANK_CARD, type Card } from '../../model/card.js';
import { hasIssuesAssignee, issueLine, withIssueLine } from '../../model/issue-link.js';
import { mergeCard } from '../../model/merge-card.js';
import { distinctLabels, isSameName } from '../../model/notation.js';
import type { Content, Facts } from './records.js';
import { type IssueText, UNREAD, revisionOfText } from './text.js';

export const NO_CONTENT: Content = {
  title: '',
  body: '',
  acceptance: [],
  labels: [],
  blockedBy: [],
  comments: [],
};

function textIn({ title, body, acceptance }: IssueText): IssueText {
  return { title, body, acceptance };
}

/** What the issue has for its card. With no accepted text, the card's stays as it was given. */
export function contentOf(facts: Facts, blockedBy: readonly string[], given: IssueText): Content {
  return {
    ...textIn(facts.text ?? given),
    labels: facts.labels,
    comments: facts.comments,
    blockedBy,
  };
}

/** What a card was last given, where local state does not say. In doubt, both texts are kept. */
export function guessGiven(card: Card, { text, pushedFrom }: Facts): Content {
  const revision = issueLine(card, 'revision');
  if (!text || revision === revisionOfText(card)) return { ...NO_CONTENT, ...textIn(card) };
  if (revision === null ? pushedFrom : revision === revisionOfText(text))
    return { ...NO_CONTENT, ...text };
  return revision === null ? { ...NO_CONTENT, title: text.title } : NO_CONTENT;
}

/** Where both have changed the same lines, the issue's stand, and the card's become a comment. */
export function withContent(card: Card, given: Content, wanted: Content): Card {
  if (isSameValue(given, wanted)) return card;
  const edited = (each: Content): Card => {
    const { labels, blockedBy } = each;
    return { ...BLANK_CARD, ...textIn(each), labels, blockedBy };
  };
  const said = ({ comments }: Content): Card => ({ ...BLANK_CARD, comments });
  const merged = mergeCard(edited(given), edited(wanted), edited(card));
  const { comments } = mergeCard(said(given), said(card), said(wanted));
  return {
    ...card,
    ...textIn(merged),
    labels: distinctLabels(merged.labels),
    blockedBy: merged.blockedBy,
    comments: [...comments, ...merged.comments],
  };
}

/** A change would take the card from its worker, so it waits until the card is to be done again. */
export function withAssignees(card: Card, { assignees }: Facts, workers: readonly string[]): Card {
  const line = assignees.join(', ') || null;
  const isInHand = card.status !== 'todo' && card.status !== 'triage';
  if (line === issueLine(card, 'assignees') || isInHand) return card;
  const worker = assignees.find((login) => workers.some((each) => isSameName(each, login)));
  const own = hasIssuesAssignee(card) ? null : card.assignee;
  const assignee = worker ?? own ?? assignees[0] ?? null;
  return withIssueLine({ ...card, assignee }, 'assignees', line);
}

export function withRevisions(card: Card, { text, waitingEdit }: Facts): Card {
  const revision = text ? revisionOfText(text) : (issueLine(card, 'revision') ?? UNREAD);
  const marked = withIssueLine(
    withIssueLine(card, 'revision', revision),
    'waitingEdit',
    waitingEdit,
  );
  const isPending = waitingEdit !== null && issueLine(card, 'acceptedEdit') === waitingEdit;
  return isPending ? marked : withIssueLine(marked, 'acceptedEdit', null);
}
