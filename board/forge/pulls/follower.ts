// One card and its pull request: what is known of both, and the means to write to the card.
import type { Draft } from '../../held/draft.js';
import type { HeldBoard } from '../../held/held-board.js';
import { type Card, withComment } from '../../model/card.js';
import { change } from '../../model/change.js';
import type { PullSettings } from '../../model/forge-settings.js';
import { issueAddress, issueNumberOf } from '../../model/issue-link.js';
import { hasSameRevision } from '../../model/revision.js';
import type { RecordSet } from '../../state/records.js';
import type { Issue, Pull, PullSummary } from '../forge.js';
import { markerIn } from '../markers.js';
import { FORGE_ACTOR, type Session } from '../part.js';
import { NO_PULL, type Order, type PullRecord, decide } from './decide.js';
import { markerOf } from './wording.js';

export interface PullSession extends Session {
  readonly pulls: PullSettings;
  recordsOf(board: string): RecordSet<PullRecord>;
}

export class Follower {
  /** As it was last read. Null once it is known to be out of date. */
  pull: Pull | null = null;

  constructor(
    readonly session: PullSession,
    readonly slug: string,
    readonly id: string,
  ) {}

  get board(): HeldBoard {
    return this.session.host.boards.board(this.slug);
  }

  get card(): Card | undefined {
    return this.board.cards.get(this.id);
  }

  get record(): PullRecord | undefined {
    return this.session.recordsOf(this.slug).get(this.id);
  }

  nextOrder(card: Card): Order | null {
    const { board, record, pull } = this;
    const { host, pulls: settings } = this.session;
    const isReady = host.work.isReady(board, card);
    const hold = isReady && pull ? host.work.holdOnMerge(board, this.asJudged(card)) : null;
    return decide({ card, record, pull, isReady, hold, settings, now: this.session.now() });
  }

  /** An issue's task list is for the pull request's reviewers, who see it there. It holds no merge. */
  private asJudged(card: Card): Card {
    const { times } = this.session.host.state;
    if ((card.times.createdBy ?? times.of(this.slug, card.id).createdBy) !== FORGE_ACTOR)
      return card;
    return { ...card, acceptance: card.acceptance.map((item) => ({ ...item, done: true })) };
  }

  issueOf(card: Card): Pick<Issue, 'number' | 'url'> | null {
    const { settings } = this.session;
    const number = issueNumberOf(card, settings);
    return number === null ? null : { number, url: issueAddress(settings, number) };
  }

  forget(): void {
    if (!this.record) return;
    const { state } = this.session.host;
    state.write(() => state.apply(this.session.recordsOf(this.slug).put(this.id, null)));
  }

  isMarked(pull: PullSummary, card: Card): boolean {
    return !pull.isFromFork && markerIn(pull.body) === markerOf(this.slug, card);
  }

  /** Whether the card is as it was when the order was given. */
  async isStill(card: Card): Promise<boolean> {
    const { board } = this;
    await board.readyToRead();
    return this.isAsPlanned(card, board.cards.get(this.id));
  }

  private isAsPlanned(planned: Card, card: Card | undefined): boolean {
    const isSteady = this.session.host.work.isSteady(this.board);
    return isSteady && card !== undefined && hasSameRevision(card, planned);
  }

  /** If the card has changed, nothing is written, and the next order goes by what it says now. */
  async write(planned: Card, work: (draft: Draft, record: PullRecord) => void): Promise<void> {
    const run = (draft: Draft): void => {
      draft.isUndoable = false;
      if (this.isAsPlanned(planned, draft.cards.get(this.id))) work(draft, this.record ?? NO_PULL);
    };
    await this.board.write({ actor: FORGE_ACTOR, run });
  }

  cardIn({ cards }: Draft): Card {
    const card = cards.get(this.id);
    if (!card) throw new Error(`${this.id} left the board during a write`);
    return card;
  }

  edit(draft: Draft, edited: (card: Card) => Card): void {
    const card = this.cardIn(draft);
    draft.edit(change('edited', card, edited(card)));
  }

  comment(draft: Draft, text: string): void {
    const card = this.cardIn(draft);
    draft.edit(change('commented', card, withComment(card, FORGE_ACTOR, text, draft.context.now)));
  }

  save(draft: Draft, record: PullRecord | null): void {
    draft.add(this.session.recordsOf(this.slug).put(this.id, record));
  }
}
