// Writes the feed: an entry for each event, and one for each card that changed without an event.
import type { EventFrame, FeedCard } from '../contract/history-verbs.js';
import type { HeldBoard } from '../held/held-board.js';
import type { Card } from '../model/card.js';
import { isoOrNull, isoTime } from '../model/dates.js';
import type { CardEvent } from '../model/events.js';
import { revisionOf } from '../model/revision.js';
import type { LocalState } from '../state/local-state.js';
import type { View } from '../verbs/context.js';
import { presentCards, progressOf } from '../verbs/present.js';
import { laneHeadingOf } from '../workflow/lanes.js';
import { blockerIds, statusOf } from '../workflow/readiness.js';

/** The stored part of an event. The rest comes from its position in the feed. */
export type Content = Pick<EventFrame, 'kind' | 'at' | 'actor' | 'payload'> & {
  card: EventFrame['data']['card'];
};

export function feedCards(view: View, cards: readonly Card[]): FeedCard[] {
  return presentCards(view, cards).map((card) => ({
    ...card,
    due: isoOrNull(card.due),
    not_before: isoOrNull(card.not_before),
    start_by: isoOrNull(card.start_by),
    created_at: isoOrNull(card.created_at),
    started_at: isoOrNull(card.started_at),
    completed_at: isoOrNull(card.completed_at),
    run: card.run && { ...card.run, started_at: isoTime(card.run.started_at) },
  }));
}

/** Changes when a card's JSON does, but for its line number. It starts with the card's status. */
function digestOf(view: View, card: Card): string {
  const { board, cards, now } = view;
  const progress = progressOf(card, cards);
  const [milestone, { all, open }] = [cards.milestoneOf(card), cards.membersOf(card)];
  return [
    statusOf(card, cards, now),
    revisionOf(card),
    progress.done,
    progress.total,
    blockerIds(card, cards),
    board.runs.holding(card)?.id,
    laneHeadingOf(view, card),
    board.identity.config.backing,
    // Digests are stored, so a part that is new is left out where it does not apply.
    ...(milestone || all.length > 0 ? [milestone?.id, all.length, open.length] : []),
    ...(board.backing.groups?.groupsOf(card).slice(0, 1) ?? []),
  ].join(' ');
}

type Cause = Pick<CardEvent, 'card' | 'actor' | 'payload' | 'at'> & { kind: string };

const KIND_ON_BECOMING: Readonly<Record<string, string>> = {
  ready: 'promoted',
  running: 'claimed',
  review: 'review_requested',
  blocked: 'blocked',
  done: 'completed',
  archived: 'archived',
};

function kindBetween(previous: string | undefined, digest: string): string {
  if (!previous) return 'created';
  const [status = ''] = digest.split(' ', 1);
  return previous.startsWith(`${status} `) ? 'edited' : (KIND_ON_BECOMING[status] ?? 'edited');
}

/** Call inside a transaction. */
export class Recorder {
  /** A cache of the stored digests by board, so that a comparison reads no rows. */
  private readonly digests = new Map<string, Map<string, string>>();

  constructor(private readonly state: LocalState) {}

  /** Starts the history, with the boards as they are now. */
  begin(views: readonly View[]): void {
    const { state } = this;
    state.feed.add('', '');
    state.setCounter('fed', state.events.lastSequence());
    for (const view of views) {
      for (const card of cardsOf(view.board))
        this.saveDigest(view.board.slug, card.id, digestOf(view, card));
    }
  }

  /** Adds a board's new events to the feed, each with its card's current state. With `most`, says if more may be left. */
  recordEvents(view: View, most?: number): boolean {
    const { state } = this;
    const counter = `fed:${view.board.slug}`;
    const since = state.counter(counter) ?? state.counter('fed') ?? 0;
    const last = state.events.lastSequence();
    if (last === since) return false;
    const events = state.events.after(view.board.slug, since, most ?? -1);
    this.record(view, events);
    const end =
      events.length === most ? state.events.sequenceAfter(view.board.slug, since, most) : undefined;
    state.setCounter(counter, end ?? last);
    return end !== undefined;
  }

  /**
   * Records the changes that have no event: edits made while no owner was up, and statuses that follow from other
   * cards or from the time. Returns the next time at which a card can change by itself.
   */
  compare(view: View): number {
    const { board, now } = view;
    const digests = this.digestsOf(board.slug);
    const causes: Cause[] = [];
    const noEvent = { actor: null, payload: null, at: now };
    for (const card of cardsOf(board)) {
      const [was, digest] = [digests.get(card.id), digestOf(view, card)];
      if (was !== digest)
        causes.push({ ...noEvent, card: card.id, kind: kindBetween(was, digest) });
    }
    const gone = [...digests.keys()].filter((id) => board.cards.get(id)?.id !== id);
    for (const id of gone)
      this.recordRemoval(board.slug, { ...noEvent, card: id, kind: 'removed' });
    this.record(view, causes);
    return board.cards.nextNotBefore(now);
  }

  recordRemovalOfBoard(slug: string, at: number): void {
    for (const card of this.state.feed.digestsOf(slug).keys()) {
      this.recordRemoval(slug, { card, kind: 'removed', actor: null, payload: null, at });
    }
  }

  /** Frees memory; also needed after a transaction has failed. */
  clearCache(): void {
    this.digests.clear();
  }

  private digestsOf(slug: string): Map<string, string> {
    const digests = this.digests.get(slug) ?? this.state.feed.digestsOf(slug);
    this.digests.set(slug, digests);
    return digests;
  }

  private record(view: View, causes: readonly Cause[]): void {
    const { slug, cards } = view.board;
    const present = [...new Set(causes.flatMap(({ card }) => cards.get(card) ?? []))];
    const shown = new Map(feedCards(view, present).map((card) => [card.id, card]));
    for (const cause of causes) {
      const card = shown.get(cause.card);
      if (card) this.add(slug, cause, card);
      else this.recordRemoval(slug, cause);
    }
    for (const card of present) this.saveDigest(slug, card.id, digestOf(view, card));
  }

  private recordRemoval(slug: string, cause: Cause): void {
    this.add(slug, { ...cause, kind: 'removed' }, { id: cause.card, removed: true });
    this.saveDigest(slug, cause.card, undefined);
  }

  private add(slug: string, { kind, at, actor, payload }: Cause, card: Content['card']): void {
    const details = JSON.parse(payload ?? 'null') as Content['payload'];
    const content: Content = { kind, at: isoTime(at), actor, payload: details, card };
    this.state.feed.add(slug, JSON.stringify(content));
  }

  private saveDigest(slug: string, id: string, digest: string | undefined): void {
    this.state.feed.saveDigest(slug, id, digest);
    if (digest === undefined) this.digests.get(slug)?.delete(id);
    else this.digests.get(slug)?.set(id, digest);
  }
}

/** Followers key cards by id, so a card whose id an earlier one has taken is left out. */
export function cardsOf({ cards }: HeldBoard): Card[] {
  return cards.all().filter((card) => cards.get(card.id) === card);
}
