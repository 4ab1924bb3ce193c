// What the dispatcher keeps in local state. Each change is an effect, so it can join a board's write.
import { randomBytes } from 'node:crypto';
import type { Card } from '../model/card.js';
import type { Role, Run } from '../model/run.js';
import type { WaitKind } from '../model/waits.js';
import type { Effect, LocalState } from '../state/local-state.js';
import { RecordSet } from '../state/records.js';
import type { Target } from '../workflow/workflow.js';
import type { PreparedWorkspace } from './workspaces/locations.js';

const LONGEST_WAIT_MS = 300_000;

/** A run's process, from before it starts until its end has been dealt with. */
export interface Attempt {
  readonly key: string;
  readonly board: string;
  readonly card: string;
  readonly run: number;
  readonly role: Role;
  readonly worker: string;
  /** The session of the live agent that does it, in place of a process. */
  readonly agent?: string;
  /** The pool of runners that does it, in place of this machine. */
  readonly pool?: string;
  /** The card's assignee when it was claimed. */
  readonly assignee: string | null;
  /** The repository whose caps it counts against. */
  readonly repository: string | null;
  /** Milliseconds, like every time in these records. */
  readonly startedAt: number;
  /** A landing that waits for its turn. */
  readonly isWaiting: boolean;
  readonly hasReported: boolean;
  /** A landing goes ahead only if the worktree is at this commit. */
  readonly commit?: string | null;
  /** Set for a landing whose command has said "not yet". */
  readonly wait?: Delay;
  /** The lane whose work it does, where lanes name workers. */
  readonly step?: string;
  /** The worker's report, if a rule or a limit has stopped it. */
  readonly report?: Report;
  /** Set once its worker has finished, while the lane that the card goes to is full. */
  readonly awaitedLane?: string;
}

/** The move that a worker asks for at the end of its work. */
export interface Report extends Pick<
  Target,
  'to' | 'from' | 'lane' | 'reason' | 'summary' | 'metadata' | 'reviewer' | 'needsApproval'
> {
  readonly pull?: Pick<Card, 'pr' | 'prHead'>;
}

/** The delay before a retry. Its length is not stored, so that changed settings take effect. */
interface Delay {
  readonly from: number;
  /** The number of delays in a row. */
  readonly count: number;
  /** A random number below 1, which spreads retries out. */
  readonly chance: number;
}

export interface CardRecord {
  /** Failed runs in a row. */
  readonly failures: number;
  /** Failed runs that were blamed on the worker. */
  readonly excused: number;
  readonly wait: Delay | null;
  readonly reviewRounds: number;
  /** The reviewer has passed it, and a person decides. */
  readonly isPassed: boolean;
  /** It waits for a person, who could close it in a way that skips the landing. */
  readonly isUnlanded?: boolean;
  /** It is in review only for a pull request, so with no commits it is done. */
  readonly isFinished?: boolean;
}

export interface OfferRecord {
  /** Null once the work has landed. */
  readonly token: string | null;
  /** Those of this home's earlier offers, which an old text can bring back. */
  readonly earlier: readonly string[];
}

export interface WorkerRecord {
  /** The cards that it has failed quickly on since it last worked. */
  readonly quickFailures: readonly string[];
  readonly backoff: (Delay & { readonly cause: string }) | null;
}

export interface AgentRecord {
  readonly name: string;
  /** Null if it takes cards of every board. */
  readonly board: string | null;
  /** It has shown that orders reach it. */
  readonly isProven: boolean;
}

export interface WorkspaceRecord extends PreparedWorkspace {
  /** The Workspace value as the card or the worker gave it. */
  readonly given: string;
  readonly worker: string;
}

interface LaunchRecord {
  readonly key: string;
  readonly startedAt: number;
  /** The name of the runner that has the worker, if it is not on this machine. */
  readonly runner?: string;
  /** With no `runner`, the job ended before any began it. */
  readonly pool?: string;
}

/** The commits of an attempt on a runner, from its start until `gc` has removed its refs. */
export interface RemoteWorkRecord extends Pick<Attempt, 'board' | 'card'> {
  readonly repository: string;
  /** The card's worktree in this home. */
  readonly path: string;
  /** Its refs on the remote. The first has its work. */
  readonly refs: readonly string[];
  /** What it started from, or handed in last. */
  readonly commit: string;
  /** `unfetched` has ended with work that may be only on the remote. `closed` moves no branch. */
  readonly state: 'open' | 'unfetched' | 'closed';
}

export interface Notice {
  readonly kind: 'gave_up' | 'needs_human' | 'board_complete' | WaitKind;
  /** Null for a finding about the home. */
  readonly board: string | null;
  /** Set if the notice is about a finding. */
  readonly subject?: string;
  readonly task_id: string | null;
  readonly title: string | null;
  readonly message: string;
  /** Unix seconds. */
  readonly at: number;
}

export const FRESH_CARD: CardRecord = {
  failures: 0,
  excused: 0,
  wait: null,
  reviewRounds: 0,
  isPassed: false,
};
export const HEALTHY: WorkerRecord = { quickFailures: [], backoff: null };

export function newKey(): string {
  return Date.now().toString(36) + randomBytes(6).toString('hex');
}

/** A landing waits for its turn, and any other attempt starts at once. */
export function newAttempt(
  board: string,
  { id: card, assignee }: Card,
  run: Run,
  job: Pick<Attempt, 'role' | 'worker' | 'repository' | 'step' | 'agent' | 'pool'>,
): Attempt {
  const progress = { startedAt: Date.now(), isWaiting: job.role === 'land', hasReported: false };
  return { key: newKey(), board, card, run: run.id, ...job, assignee, ...progress };
}

/** When a wait that began at `from` ends. A clock that has been set back ends it at once. */
export function deadlineOf(from: number, ms: number, now: number): number {
  return from <= now ? from + ms : 0;
}

/** When a retry is due. The delay doubles with each failure. */
export function retryAt(wait: Delay | null | undefined, firstMs: number, now: number): number {
  if (!wait) return 0;
  const doubled = firstMs * 2 ** Math.min(wait.count - 1, 30) * (1 + wait.chance / 4);
  return deadlineOf(wait.from, Math.min(doubled, Math.max(LONGEST_WAIT_MS, firstMs)), now);
}

export class Records {
  readonly attempts: RecordSet<Attempt>;
  readonly workers: RecordSet<WorkerRecord>;
  /** The live agents, by session. */
  readonly agents: RecordSet<AgentRecord>;
  readonly notices: RecordSet<Notice>;
  /** By the attempt's key. */
  readonly remoteWork: RecordSet<RemoteWorkRecord>;
  /** The boards that dispatching is on for. */
  readonly switches: RecordSet<true>;
  /** The boards that have had open cards since they were last complete. */
  readonly unfinished: RecordSet<true>;
  /** The boards that this home has work on offer for. Their approvals land even with dispatching off. */
  readonly offering: RecordSet<true>;
  /** When filler cards were last added to each board. */
  readonly filled: RecordSet<readonly number[]>;
  /** `id`, `draining` and the last good `settings`. */
  readonly home: RecordSet<string>;

  constructor(private readonly state: LocalState) {
    this.attempts = new RecordSet(state, 'attempts');
    this.workers = new RecordSet(state, 'workers');
    this.agents = new RecordSet(state, 'agents');
    this.notices = new RecordSet(state, 'notices');
    this.remoteWork = new RecordSet(state, 'remote work');
    this.switches = new RecordSet(state, 'switches');
    this.unfinished = new RecordSet(state, 'unfinished');
    this.offering = new RecordSet(state, 'offering');
    this.filled = new RecordSet(state, 'filled');
    this.home = new RecordSet(state, 'home');
  }

  get isDraining(): boolean {
    return this.home.get('draining') !== undefined;
  }

  cards(board: string): RecordSet<CardRecord> {
    return new RecordSet(this.state, `cards:${board}`);
  }

  workspaces(board: string): RecordSet<WorkspaceRecord> {
    return new RecordSet(this.state, `workspaces:${board}`);
  }

  offers(board: string): RecordSet<OfferRecord> {
    return new RecordSet(this.state, `offers:${board}`);
  }

  /** The launch of each run, by the run's id. */
  logs(board: string): RecordSet<LaunchRecord> {
    return new RecordSet(this.state, `logs:${board}`);
  }

  hasAttemptOn(board: string, card: string): boolean {
    return this.attempts.where('card', card).some((each) => each.board === board);
  }

  /** False while its worker has yet to start. */
  hasBegun({ board, run }: Attempt): boolean {
    return this.logs(board).get(String(run)) !== undefined;
  }

  attemptOf(run: number | undefined): Attempt | undefined {
    return run === undefined ? undefined : this.attempts.where('run', run)[0];
  }

  /** Call after a success. A run that began before the backoff does not show that it can end. */
  clearBackoff({ worker, startedAt }: Attempt): Effect[] {
    const backoff = this.workers.get(worker)?.backoff;
    return backoff && startedAt <= backoff.from ? [] : [this.workers.put(worker, null)];
  }

  notice(notice: Notice): Effect {
    return this.notices.put(newKey(), notice);
  }

  /** Identifies this home among the homes that dispatch a board. */
  homeId(): string {
    const known = this.home.get('id');
    const id = known ?? randomBytes(8).toString('hex');
    if (known === undefined) this.save(this.home.put('id', id));
    return id;
  }

  save(...effects: readonly Effect[]): void {
    if (effects.length > 0) this.state.writeDurably(() => this.state.applyAll(effects));
  }
}

/** The `Claimed by` value that a claim through git writes on a card. */
export function claimMark(homeId: string, { run }: Pick<Attempt, 'run'>): string {
  return `${homeId}/${run}`;
}
