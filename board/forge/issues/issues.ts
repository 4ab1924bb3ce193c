// The issues' part of the forge's service: when to look, and the steps of one turn.
import type { BoardChange, HeldBoard } from '../../held/held-board.js';
import { DEFAULT_BOARD } from '../../home/paths.js';
import { isSameValue } from '../../model/card-parts.js';
import type { Card } from '../../model/card.js';
import { WorkflowError } from '../../model/errors.js';
import type { CardEvent } from '../../model/events.js';
import type { IssueSettings } from '../../model/forge-settings.js';
import { issueLine } from '../../model/issue-link.js';
import { isLive } from '../../model/offer.js';
import type { Wait } from '../../model/waits.js';
import { unlessGone } from '../forge.js';
import { LATER_MARKER } from '../markers.js';
import { type ForgePart, type Session, pollOf } from '../part.js';
import { cardLabelOf, isLabel } from './facts.js';
import { Ledger } from './ledger.js';
import { LinkedCards } from './linked-cards.js';
import { IssueRecords, type Tracked } from './records.js';
import { type Depth, type Refresh, Refresher } from './refresh.js';
import { type Boards, RefreshStore } from './store.js';
import { Teller } from './tell.js';

export class Issues implements ForgePart {
  private readonly records: IssueRecords;
  private readonly ledger: Ledger;
  private readonly linked: LinkedCards;
  private readonly refresher: Refresher;
  private readonly store: RefreshStore;
  private readonly teller: Teller;
  private lastPoll = -Infinity;
  /** The polls since every labelled issue was listed. */
  private polls = Infinity;
  /** Counts the changes to cards that have issues. */
  private changes = 1;
  private followedChanges = 0;
  /** Why the board could not take the last refresh. */
  private obstacle: { readonly cause: string; readonly since: number } | null = null;

  constructor(
    private readonly session: Session,
    private readonly settings: IssueSettings,
  ) {
    const { label } = settings;
    const records = (this.records = new IssueRecords(session.host.state, session.settings));
    this.ledger = new Ledger(session.host.home, records);
    this.linked = new LinkedCards(session.settings);
    this.refresher = new Refresher(session, label, records);
    this.store = new RefreshStore(session, label, records, this.linked);
    this.teller = new Teller(session, label, records);
  }

  dueAt(): number {
    return this.changes > this.followedChanges && this.obstacle === null ? 0 : this.nextPoll();
  }

  onChange({ cards }: HeldBoard, { batches }: BoardChange): void {
    const concerns = ({ card: id, kind }: CardEvent): boolean => {
      const card = cards.get(id);
      return kind !== 'heartbeat' && (!card || issueLine(card, 'issue') !== null);
    };
    if (batches.some(({ events }) => events.some(concerns))) this.changes += 1;
  }

  async turn(isForced: boolean): Promise<void> {
    const now = this.session.now();
    // A full list is spread over as many polls as it takes requests.
    const isFull = isForced || this.polls + 1 >= this.refresher.fullCost;
    const depth = isForced || now >= this.nextPoll() ? (isFull ? 'all' : 'changes') : 'cards';
    try {
      await this.refresh(depth, isForced);
      this.obstacle = null;
    } catch (error) {
      // A board's trouble is no reason for pull requests to back off.
      if (!(error instanceof WorkflowError)) throw error;
      this.obstacle = {
        cause: error.message,
        since: this.obstacle?.since ?? Math.floor(now / 1000),
      };
      if (isForced) throw error;
    }
    if (depth === 'cards') return;
    this.lastPoll = now;
    this.polls = depth === 'all' ? 0 : this.polls + 1;
  }

  waits(): Wait[] {
    const { repo } = this.session.settings;
    const later = [...this.records.all]
      .filter(([, { facts }]) => facts.hasLaterMarker && facts.isWanted && facts.state === 'open')
      .map(([number]) => [number, LATER_MARKER] as const);
    const ofIssues = [...this.store.refused, ...this.teller.refused, ...later].map(
      ([number, cause]) => ({
        subject: `${repo}#${number}`,
        message: `issue #${number} is not in step with the board: ${cause}`,
      }),
    );
    const { cause, since } = this.obstacle ?? {};
    const message = `the issues of ${repo} cannot be stored: ${cause}`;
    const own = cause === undefined ? [] : [{ subject: `${repo} issues`, message, since }];
    return [...own, ...ofIssues].map((each) => ({ kind: 'forge_failing', ...each }));
  }

  ignored(): number[] {
    const label = cardLabelOf(this.settings.label);
    const isIgnored = ({ facts, link }: Tracked): boolean =>
      facts.state === 'open' &&
      facts.fate === null &&
      !facts.isWanted &&
      !link &&
      facts.labels.some((each) => isLabel(each, label));
    return [...this.records.all].flatMap(([number, each]) => (isIgnored(each) ? number : []));
  }

  private nextPoll(): number {
    const { lastPoll, session } = this;
    // A clock that has been set back must not put the next poll off.
    return lastPoll > session.now() ? 0 : lastPoll + pollOf(session.settings);
  }

  private async refresh(depth: Depth, isForced: boolean): Promise<void> {
    const { records } = this;
    const boards = await this.boards();
    const { changes } = this;
    const cards = this.cardsOn(boards);
    this.ledger.recover(cards);
    const refresh = await this.refresher.read(depth, cards);
    const merged = await this.mergedAmong(refresh, cards);
    const isIdle =
      changes === this.followedChanges &&
      refresh.fresh.size === 0 &&
      isSameValue(refresh.cursor.isOpen, records.cursor?.isOpen);
    if (isIdle) records.save(new Map(), refresh.cursor);
    else await this.store.store(boards, refresh, merged);
    this.ledger.save();
    await this.teller.tellStates(refresh.fresh.keys(), this.cardsOn(boards));
    if (depth !== 'cards') await this.teller.noteDeletions(boards, isForced);
    this.ledger.save();
    this.followedChanges = changes;
  }

  /** A card follows its issue on any board. One that cannot be read now is left for later. */
  private async boards(): Promise<Boards> {
    const { boards } = this.session.host;
    const usual = boards.slot(DEFAULT_BOARD);
    const named = this.settings.board ?? ((usual.board ?? usual.fault) ? DEFAULT_BOARD : undefined);
    const target = boards.board(boards.slugFor(named));
    const others = boards.all().flatMap(({ board }) => (board && board !== target ? board : []));
    for (const board of [...others, target]) await board.saveSettled();
    const isSteady = (board: HeldBoard): boolean =>
      board.isUpToDate && !board.backing.loadError() && !board.isCheckoutBusy();
    if (isSteady(target)) return { target, all: [...others.filter(isSteady), target] };
    const cause = target.backing.loadError()?.message ?? 'git or an editor is in the middle of it';
    const message = `board ${target.slug} cannot be read at the moment: ${cause}`;
    throw new WorkflowError('board_unreadable', message, 'Run `check`.');
  }

  private cardsOn({ all }: Boards): Map<number, Card> {
    return new Map(all.flatMap(({ cards }) => [...this.linked.in(cards)]));
  }

  /** The issues that are closed while their cards are open, and whose pull requests are merged. */
  private async mergedAmong(
    { fresh }: Refresh,
    cards: ReadonlyMap<number, Card>,
  ): Promise<Set<number>> {
    const merged = new Set<number>();
    for (const [number, { state }] of fresh) {
      const card = cards.get(number);
      const [, pull] = /\/pulls?\/(\d{1,9})$/.exec(card?.pr ?? '') ?? [];
      if (state === 'open' || !card || !isLive(card) || pull === undefined) continue;
      const found = await unlessGone(this.session.forge.pull(Number(pull)));
      if (found?.state === 'merged' && found.url === card.pr) merged.add(number);
    }
    return merged;
  }
}
