// Verbs that make a card wait, and that end a wait.
import type { Parsed } from '../../contract/verbs.js';
import {
  receiptsFor,
  withMailUpdates,
  withQuestions,
  withoutQuestions,
} from '../../mail/waiting-cards.js';
import { type Card, withComment } from '../../model/card.js';
import { change } from '../../model/change.js';
import { WorkflowError } from '../../model/errors.js';
import { isMessageId } from '../../model/ids.js';
import { referenceKey } from '../../model/notation.js';
import { excerpt } from '../../model/text.js';
import { linked } from '../../workflow/links.js';
import { openBlockers } from '../../workflow/readiness.js';
import type { Edit, Handlers } from '../context.js';
import { findBlocker, findMessage } from '../find.js';
import { editCard, onCard, onEachCard } from './targets.js';

function explained(edit: Edit, card: Card, reason: string | undefined): Card {
  return reason === undefined ? card : withComment(card, edit.actor, reason, edit.now);
}

export function messageId(edit: Edit, given: string): string {
  if (isMessageId(given)) return findMessage(edit, given.toLowerCase()).id;
  const hint = 'A message id looks like m-1a2b3c; for a card use --on.';
  throw new WorkflowError('usage', `"${excerpt(given)}" is not a message id`, hint);
}

/** A reply that is there already goes onto the card at once. */
function awaiting(edit: Edit, card: Card, given: readonly string[]): Card {
  const ids = given.map((each) => messageId(edit, each));
  const waitingOn = [...new Set([...card.waitingOn, ...ids])];
  const asking = withQuestions(edit.state, { ...card, waitingOn }, edit.now);
  const after = withMailUpdates(edit.state, asking, edit.now);
  for (const id of ids.filter((each) => !after.waitingOn.includes(each))) {
    edit.warn(`${id} has a reply already, which is now a comment on ${card.id}`);
  }
  return after;
}

function block(edit: Edit, card: Card, input: Parsed<'block'>): void {
  const { reason, on = [], waiting_on: messages = [] } = input;
  const { draft, cards } = edit;
  if (on.length + messages.length === 0) return draft.move(card, { to: 'paused', reason });
  const parents = on.map((reference) => findBlocker(edit, reference, card));
  const blocked = parents.reduce((child, parent) => linked(child, parent, cards), card);
  const noted = explained(edit, blocked, reason);
  const report = { outcome: 'blocked', summary: reason ?? null };
  if (messages.length === 0) {
    return draft.move(card, { to: 'waiting', edited: noted, record: { kind: 'linked', report } });
  }
  const edited = awaiting(edit, noted, messages);
  const kind = edited.waitingOn.length > 0 ? 'blocked' : 'commented';
  // The run ends even if every message has its reply already.
  const endsRun = edit.runOn(card) !== undefined || undefined;
  draft.move(card, { to: 'waiting', edited, record: { kind, report, endsRun } });
  draft.add(...receiptsFor(edit.state, edit.board.slug, edited));
}

/** A blocker that is gone from the board can be named as it is written on the card. */
function withoutWait(edit: Edit, card: Card, reference: string): Card {
  const isSame = (own: string): boolean => referenceKey(own) === referenceKey(reference);
  if (card.waitingOn.some(isSame)) {
    return withoutQuestions(card, {
      ...card,
      waitingOn: card.waitingOn.filter((own) => !isSame(own)),
    });
  }
  const isWritten = card.blockedBy.some(isSame) || isMessageId(reference);
  const parent = isWritten ? edit.cards.resolve(reference) : findBlocker(edit, reference, card);
  const blockedBy = card.blockedBy.filter(
    (own) => !isSame(own) && !(parent && edit.cards.resolve(own) === parent),
  );
  if (blockedBy.length < card.blockedBy.length) return { ...card, blockedBy };
  const message = `${card.id} does not wait for ${parent?.id ?? excerpt(reference)}`;
  throw new WorkflowError('not_found', message, `\`show ${card.id}\` lists what it waits for.`);
}

function unblock(edit: Edit, card: Card, { on, reason }: Parsed<'unblock'>): void {
  if (on !== undefined) {
    const lifted = withoutWait(edit, card, on);
    const kind = lifted.blockedBy.length < card.blockedBy.length ? 'unlinked' : 'unblocked';
    return edit.draft.edit(change(kind, card, explained(edit, lifted, reason)));
  }
  const left = openBlockers(card, edit.cards).join(', ');
  if (left) edit.warn(`${card.id} still waits for ${excerpt(left)}; lift that with --on`);
  const edited = explained(edit, withoutQuestions(card, { ...card, waitingOn: [] }), reason);
  edit.draft.move(card, { to: 'resumed', edited });
}

export const WAITING = {
  link: (edit, input) =>
    editCard(edit, input.child, (child) => {
      const parent = findBlocker(edit, input.parent, child);
      const payload = { parent: parent.id, child: child.id };
      return change('linked', child, linked(child, parent, edit.cards), { payload });
    }),
  unlink: (edit, { parent, child }) =>
    editCard(edit, child, (card) => {
      const payload = { parent, child: card.id };
      return change('unlinked', card, withoutWait(edit, card, parent), { payload });
    }),
  block: (edit, input) => onCard(edit, input.id, (card) => block(edit, card, input)),
  unblock: (edit, input) => onEachCard(edit, input.ids, (card) => unblock(edit, card, input)),
} satisfies Handlers;
