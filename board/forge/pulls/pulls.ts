// The part of the forge's service that follows pull requests: which cards have or need one, when
// each is read, and what happens when one fails.
import { isDeepStrictEqual } from 'node:util';
import type { HeldBoard } from '../../held/held-board.js';
import { backoffMs } from '../../model/backoff.js';
import type { Card } from '../../model/card.js';
import { messageOf } from '../../model/errors.js';
import type { PullSettings } from '../../model/forge-settings.js';
import { isSameName } from '../../model/notation.js';
import { isLive, offerOf } from '../../model/offer.js';
import { hasOpenPull, pullStateOf } from '../../model/pull-state.js';
import type { Wait } from '../../model/waits.js';
import { RecordSet } from '../../state/records.js';
import { type Pull, failedAs } from '../forge.js';
import type { ForgePart, Session } from '../part.js';
import { Cadence, type Look } from './cadence.js';
import { withConflictChecked } from './conflicts.js';
import { Follower, type PullSession } from './follower.js';
import { carryOut } from './orders.js';
import { recover } from './submit.js';

/** More than the longest run of orders, which is from the push to the merge. */
const MOST_STEPS = 12;
/** Up to this many are read with no list, since a busy repository's has many pages. */
const FEW = 2;
const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 300_000;

/** Times are Unix milliseconds. */
interface Watch {
  readonly follower: Follower;
  /** What the last orders went by. Null if there is more to go by now. */
  judged: { readonly card: Card | undefined; readonly isReady: boolean } | null;
  /** Its version in the list when it was last read. GitHub's list says less than a full read. */
  listed?: string;
  readAt: number;
  changedAt: number;
  failure: { message: string; since: number; count: number; retryAt: number } | null;
}

export class Pulls implements ForgePart {
  private readonly session: PullSession;
  private readonly cadence: Cadence;
  /** By board, and then by card. */
  private readonly watches = new Map<string, Map<string, Watch>>();
  private readonly read = new WeakSet<HeldBoard>();
  private readonly scanned = new WeakSet<HeldBoard>();
  /** The cards with no record whose pull request has been searched for, each with its `PR`. */
  private readonly recovered = new Set<string>();
  private polledAt = -Infinity;

  constructor(session: Session, pulls: PullSettings) {
    const { host, settings } = session;
    const kind = (board: string): string => `pulls:${settings.repo.toLowerCase()}:${board}`;
    this.session = {
      ...session,
      pulls,
      recordsOf: (board) => new RecordSet(host.state, kind(board)),
    };
    this.cadence = new Cadence(settings.kind, settings.poll);
  }

  onChange(board: HeldBoard): void {
    this.scanned.delete(board);
  }

  dueAt(): number {
    if (this.boards().some((board) => !this.read.has(board))) return 0;
    const pollAt = this.polledAt + this.cadence.tickMs;
    return this.current().reduce((first, watch) => {
      if (watch.failure) return Math.min(first, watch.failure.retryAt);
      if (this.hasNews(watch)) return 0;
      if (!watch.follower.pull) return first;
      return Math.min(first, Math.max(pollAt, this.cadence.dueAt(this.lookOf(watch))));
    }, Infinity);
  }

  async turn(isForced: boolean): Promise<void> {
    for (const board of this.boards()) {
      this.read.add(board);
      await board
        .readyToRead()
        .catch((error: unknown) => this.session.host.log.failure(`board ${board.slug}`, error));
    }
    const now = this.session.now();
    const watches = this.current().filter(
      ({ failure }) => isForced || (failure?.retryAt ?? 0) <= now,
    );
    if (isForced || now >= this.polledAt + this.cadence.tickMs) await this.poll(watches, isForced);
    for (const watch of watches) {
      if (watch.failure || this.hasNews(watch)) await this.apart(watch, () => this.settle(watch));
    }
  }

  waits(): Wait[] {
    const all = [...this.watches.values()].flatMap((each) => [...each.values()]);
    return all.flatMap(({ follower: { id, slug }, failure }): Wait[] => {
      if (!failure) return [];
      const message = `the pull request of ${id} on board ${slug} is not in step: ${failure.message}`;
      const since = Math.floor(failure.since / 1000);
      return [{ kind: 'forge_failing', subject: id, message, since }];
    });
  }

  private boards(): HeldBoard[] {
    return this.session.host.boards.all().flatMap(({ board }) => board ?? []);
  }

  /** The watches on the boards that can be trusted just now. */
  private current(): Watch[] {
    const steady = this.boards().filter(
      (board) => this.read.has(board) && this.session.host.work.isSteady(board),
    );
    for (const board of steady) if (!this.scanned.has(board)) this.scan(board);
    return steady.flatMap(({ slug }) => [...(this.watches.get(slug)?.values() ?? [])]);
  }

  private scan(board: HeldBoard): void {
    const { session } = this;
    const ids = new Set(session.recordsOf(board.slug).all().keys());
    for (const card of board.cards.all()) {
      const isInReview = card.status === 'review' && !card.archived;
      if ((isInReview && session.host.work.has(board, card)) || this.mayBeLost(card))
        ids.add(card.id);
    }
    const earlier = this.watches.get(board.slug);
    const watchOf = (id: string): Watch =>
      earlier?.get(id) ?? {
        follower: new Follower(session, board.slug, id),
        judged: null,
        readAt: 0,
        changedAt: 0,
        failure: null,
      };
    this.watches.set(board.slug, new Map([...ids].map((id) => [id, watchOf(id)])));
    this.scanned.add(board);
  }

  /** Whether the card says that it has a pull request of this machine's, which has not been looked for. */
  private mayBeLost(card: Card): boolean {
    if (!hasOpenPull(card) || !isLive(card) || this.recovered.has(`${card.id} ${card.pr}`))
      return false;
    const machine = offerOf(card)?.machine;
    return machine === undefined || isSameName(machine, this.session.host.workers.machine());
  }

  private hasNews({ follower, judged }: Watch): boolean {
    const { card, board } = follower;
    if (!judged || judged.card !== card) return true;
    // A worker's exit need not change its card.
    return !judged.isReady && card !== undefined && this.session.host.work.isReady(board, card);
  }

  private lookOf({ follower: { card, pull }, readAt, changedAt }: Watch): Look {
    if (card?.status !== 'review') return { state: null, readAt, changedAt };
    const shown = pullStateOf(card)?.name ?? null;
    const isUnsure = pull?.state === 'open' && pull.mergeability === 'unknown' && !pull.draft;
    return { state: isUnsure && shown !== 'checks running' ? 'open' : shown, readAt, changedAt };
  }

  /** Reads those that are due, and those that the list shows to have changed. */
  private async poll(watches: readonly Watch[], isForced: boolean): Promise<void> {
    const { forge } = this.session;
    const now = this.session.now();
    const looks = watches.flatMap((watch) => {
      const { pull } = watch.follower;
      return pull ? [{ ...this.lookOf(watch), watch, pull }] : [];
    });
    const due = new Set(isForced ? looks : this.cadence.choose(looks, now));
    if (due.size === 0) return;
    const list = looks.length > FEW && !isForced ? await forge.openPulls() : null;
    const listed = new Map(list?.map((each) => [each.number, each]));
    for (const look of looks) {
      const { watch, pull } = look;
      const entry = listed.get(pull.number);
      const isKnown = entry
        ? [pull.version, watch.listed].includes(entry.version)
        : pull.state !== 'open';
      if ((!list || isKnown) && !due.has(look)) continue;
      await this.apart(watch, async () => {
        const fresh = await (list ? forge.rereadPull(pull, entry) : forge.pull(pull.number));
        await this.see(watch, fresh, now);
        watch.listed = entry?.version;
      });
    }
    this.polledAt = now;
  }

  private async see(watch: Watch, read: Pull, now: number): Promise<void> {
    const pull = await withConflictChecked(watch.follower, read);
    if (!isDeepStrictEqual(pull, watch.follower.pull)) watch.changedAt = now;
    watch.follower.pull = pull;
    watch.readAt = now;
    watch.judged = null;
  }

  /** Carries out the card's orders until it has none. */
  private async settle(watch: Watch): Promise<void> {
    const { follower } = watch;
    const { forge, host } = this.session;
    watch.judged = null;
    let isFresh = false;
    for (let step = 0; step < MOST_STEPS && host.work.isSteady(follower.board); step += 1) {
      const { card, record } = follower;
      if (card && !record && this.mayBeLost(card)) {
        await recover(follower, card);
        this.recovered.add(`${card.id} ${card.pr}`);
        continue;
      }
      if (!card || (!record && !host.work.has(follower.board, card))) return this.drop(watch);
      if (record?.number && follower.pull?.number !== record.number) {
        await this.see(watch, await forge.pull(record.number), this.session.now());
        isFresh = true;
        continue;
      }
      const order = follower.nextOrder(card);
      if (!order) break;
      // Nothing is done on the strength of an earlier poll.
      if (order.kind !== 'note' && follower.pull && !isFresh) follower.pull = null;
      else await carryOut(follower, order, card);
    }
    const { card, board } = follower;
    if (!host.work.isSteady(board)) return;
    watch.judged = { card, isReady: card !== undefined && host.work.isReady(board, card) };
    watch.failure = null;
  }

  private drop({ follower }: Watch): void {
    follower.forget();
    this.watches.get(follower.slug)?.delete(follower.id);
  }

  /** Keeps one card's failure from the others. One of the whole forge is thrown. */
  private async apart(watch: Watch, work: () => Promise<void>): Promise<void> {
    const { host, ended } = this.session;
    try {
      await work();
    } catch (error) {
      if (ended.aborted || failedAs(error, 'down', 'limited', 'bad_token')) throw error;
      const { card } = watch.follower;
      // Closing the card is how a person gives up on a pull request that was deleted.
      if (failedAs(error, 'gone', 'moved') && card && !isLive(card)) return this.drop(watch);
      watch.follower.pull = null;
      const [message, now, earlier] = [messageOf(error), this.session.now(), watch.failure];
      const count = earlier ? earlier.count + 1 : 0;
      const retryAt = now + backoffMs(FIRST_RETRY_MS, count, LONGEST_RETRY_MS);
      watch.failure = { message, since: earlier?.since ?? now, count, retryAt };
      if (message !== earlier?.message)
        host.log.line(`the pull request of ${watch.follower.id}: ${message}`);
    }
  }
}
