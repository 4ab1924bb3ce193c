// Gives the parts their turns with the forge, one at a time, and backs off while the forge fails.
import type { BoardChange, HeldBoard } from '../held/held-board.js';
import { backoffMs } from '../model/backoff.js';
import { messageOf } from '../model/errors.js';
import type { ForgeSettings } from '../model/forge-settings.js';
import type { Wait } from '../model/waits.js';
import { RecordSet } from '../state/records.js';
import { type Forge, ForgeError, type RateLimit, failedAs } from './forge.js';
import { type Clock, type ForgeHost, type ForgePart, type Session, pollOf } from './part.js';
import { tokenVariables } from './token-variables.js';

const FIRST_RETRY_MS = 5000;
const LONGEST_RETRY_MS = 300_000;
const POLLS_PER_LONGEST_RETRY = 10;
/** A failure that is over sooner is no finding. */
const POLLS_BEFORE_FINDING = 3;
/** A part that is still due after its turn cannot keep the owner busy. */
const LEAST_PAUSE_MS = 50;

/** What is kept of the contact with one repository. Times are Unix milliseconds. */
export interface Standing {
  readonly lastContact: number | null;
  /** When a turn last ended with no failure. */
  readonly lastSync: number | null;
  readonly rateLimit: RateLimit | null;
  readonly failure: Failure | null;
}

interface Failure {
  readonly message: string;
  readonly since: number;
  readonly count: number;
  readonly retryAt: number;
  /** Whether the forge has asked for the wait, so that nothing may cut it short. */
  readonly isLimit: boolean;
  /** Whether it is a finding at once: waiting will not mend it, or someone has asked for a sync. */
  readonly isUrgent: boolean;
}

const NO_CONTACT: Standing = { lastContact: null, lastSync: null, rateLimit: null, failure: null };

/** Serves one version of the `forge:` settings. */
export class ForgeService {
  standing: Standing;
  readonly session: Session;
  readonly parts: readonly ForgePart[];
  private readonly stored: RecordSet<Standing>;
  private readonly key: string;
  private readonly ending = new AbortController();
  private queue: Promise<unknown> = Promise.resolve();
  private queued = 0;
  private isRequested = false;
  private hidden: Promise<readonly string[]> | undefined;

  constructor(
    host: ForgeHost,
    settings: ForgeSettings,
    forge: Forge,
    private readonly clock: Clock,
    partsFor: (session: Session) => ForgePart[],
  ) {
    this.stored = new RecordSet(host.state, 'forge contact');
    this.key = `${settings.url}/${settings.repo}`;
    const { failure, ...rest } = this.stored.get(this.key) ?? NO_CONTACT;
    // A new owner or new settings may be the cure, so they try at once.
    const isCutShort = failure && !failure.isLimit;
    this.standing = { ...rest, failure: isCutShort ? { ...failure, retryAt: 0 } : failure };
    const [now, request] = [(): number => clock.now(), (): void => this.request()];
    this.session = { host, settings, forge, ended: this.ending.signal, now, request };
    this.parts = partsFor(this.session);
  }

  get isBusy(): boolean {
    return this.queued > 0 || this.isRequested;
  }

  /** When the next turn is; Infinity if there is none. */
  nextAt(): number {
    const { failure } = this.standing;
    // After a failure there is always another try, or nothing would clear it.
    return failure ? failure.retryAt : Math.min(...this.parts.map((part) => part.dueAt()));
  }

  onChange(board: HeldBoard, change: BoardChange): void {
    for (const part of this.parts) part.onChange?.(board, change);
    this.request();
  }

  /** Runs what is due, once the current call has been answered. */
  request(): void {
    if (this.isRequested || this.session.ended.aborted) return;
    this.isRequested = true;
    setImmediate(() => void this.runDue());
  }

  /** Resolves when what was due has been tried. It never fails. */
  async runDue(): Promise<void> {
    try {
      await this.enqueue(async () => {
        this.isRequested = false;
        if (this.session.ended.aborted || this.nextAt() > this.clock.now()) return;
        await this.turns(false);
      });
    } catch (error) {
      this.session.host.log.failure('the forge', error);
    }
  }

  /** Everything, now. `standing` then has any failure. */
  sync(): Promise<void> {
    return this.enqueue(async () => {
      const { failure } = this.standing;
      if (!failure?.isLimit || failure.retryAt <= this.clock.now()) await this.turns(true);
    });
  }

  /** Runs `work` between two turns. */
  enqueue<T>(work: () => Promise<T>): Promise<T> {
    this.queued += 1;
    const result = this.queue.then(work).finally(() => {
      this.queued -= 1;
      if (this.session.ended.aborted) return;
      const at = Math.max(this.nextAt(), this.clock.now() + LEAST_PAUSE_MS);
      this.clock.wakeAt(at, () => this.request());
    });
    this.queue = Promise.allSettled([result]);
    return result;
  }

  /** The names that must be kept out of a worker's environment. */
  tokenVariables(): Promise<readonly string[]> {
    return (this.hidden ??= tokenVariables(this.session, process.env));
  }

  waitsOfParts(): Wait[] {
    return this.parts.flatMap((part) => part.waits?.() ?? []);
  }

  waits(): Wait[] {
    const { failure } = this.standing;
    const { settings } = this.session;
    const bound = this.clock.now() - POLLS_BEFORE_FINDING * pollOf(settings);
    const ofParts = this.waitsOfParts().filter(({ since }) => (since ?? 0) * 1000 <= bound);
    if (!failure || (failure.since > bound && !failure.isUrgent)) return ofParts;
    const subject = settings.repo;
    const message = `${subject} is not in step with the board: ${failure.message}; see \`forge status\``;
    const since = Math.floor(failure.since / 1000);
    return [{ kind: 'forge_failing', subject, message, since }, ...ofParts];
  }

  /** Ends the request under way, so it is quick however slow the forge is. */
  async close(): Promise<void> {
    this.ending.abort();
    this.clock.wakeAt(Infinity, () => {});
    this.session.forge.close();
    await this.queue;
  }

  /** A part that fails does not cost the other its turn. */
  private async turns(isForced: boolean): Promise<void> {
    const { forge, ended, host } = this.session;
    const errors: unknown[] = [];
    const contactBefore = forge.contact().at;
    const due = (part: ForgePart): boolean => isForced || part.dueAt() <= this.clock.now();
    const attempt = async (work: () => Promise<unknown>): Promise<void> => {
      if (!ended.aborted) await work().catch((error: unknown) => errors.push(error));
    };
    for (const part of this.parts) if (due(part)) await attempt(() => part.turn(isForced));
    // Only an answer shows that the forge can be reached.
    const needsProof = (isForced || this.standing.failure !== null) && errors.length === 0;
    if (needsProof && forge.contact().at === contactBefore)
      await attempt(() => forge.defaultBranch());
    if (ended.aborted) return;
    const { at, rateLimit } = forge.contact();
    const earlier = this.standing;
    this.standing = {
      lastContact: at ?? earlier.lastContact,
      lastSync: errors.length > 0 ? earlier.lastSync : this.clock.now(),
      rateLimit: at === null ? earlier.rateLimit : rateLimit,
      failure: errors.length > 0 ? this.failureOf(errors, isForced) : null,
    };
    host.state.write(() => host.state.apply(this.stored.put(this.key, this.standing)));
  }

  private failureOf(errors: readonly unknown[], isForced: boolean): Failure {
    const { host, settings } = this.session;
    const [earlier, now] = [this.standing.failure, this.clock.now()];
    const limits = errors.flatMap((error) =>
      error instanceof ForgeError && error.failure.kind === 'limited' ? error.failure.until : [],
    );
    const [first] = errors;
    const message = messageOf(first);
    if (message !== earlier?.message) {
      if (first instanceof ForgeError) host.log.line(`the forge: ${message}`);
      else host.log.failure('the forge', first);
    }
    const count = (earlier?.count ?? 0) + 1;
    const firstMs = Math.min(pollOf(settings), FIRST_RETRY_MS);
    const longestMs = Math.min(pollOf(settings) * POLLS_PER_LONGEST_RETRY, LONGEST_RETRY_MS);
    const waitMs = backoffMs(firstMs, count - 1, longestMs);
    const isLimit = limits.length > 0;
    const retryAt = isLimit ? Math.max(...limits) : now + waitMs;
    const isUrgent = isForced || earlier?.isUrgent === true || failedAs(first, 'bad_token');
    return { message, since: earlier?.since ?? now, count, retryAt, isLimit, isUrgent };
  }
}
