// Takes each attempt from its claim to the end of its process, whichever engine runs it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { HeldBoard } from '../held/held-board.js';
import type { Card } from '../model/card.js';
import { WorkflowError, messageOf } from '../model/errors.js';
import { valueOf } from '../model/fields.js';
import { holds } from '../model/run.js';
import type { Hold } from '../workflow/start.js';
import type { Engine, Job, RemotePlace } from './engine.js';
import type { Engines } from './engines.js';
import type { DispatchHost } from './host.js';
import { DISPATCHER } from '../model/dispatcher-name.js';
import { workspaceNameOf } from './placement.js';
import { owePush } from './pushes.js';
import { type Attempt, type Records, type WorkspaceRecord, claimMark } from './records.js';
import { type Settings, workerNamed } from './settings.js';
import type { AttemptEnd } from './verdict.js';
import { WorkspaceRefused } from './workspaces/locations.js';

const FIRST_WAIT_MS = 250;
const LONGEST_PUBLISH_WAIT_MS = 60_000;

interface Process {
  /** Null until its engine has been loaded. */
  engine: Engine | null;
  /** Null until the process has ended. */
  outcome: AttemptEnd | null;
  /** Why it was told to stop. */
  stoppedFor: string | null;
  /** What its start is waiting for. */
  delay: string | null;
  /** When its run was first seen to have ended, by `performance.now()`. */
  runEndedAt: number | null;
}

type BoardCard = { readonly board: HeldBoard; readonly card: Card };

/** How a start went: the workspace, or why there is no process. */
export type Started = { readonly workspace: string } | { readonly reason: string };

/** An attempt on its way to having a process. */
interface Startup {
  readonly attempt: Attempt;
  readonly settings: Settings;
  readonly process: Process;
  readonly report: (started: Started) => void;
}

function failedStart(error: unknown): AttemptEnd {
  const kind = error instanceof WorkspaceRefused ? 'refused' : 'spawn_failed';
  return { kind, cause: messageOf(error) };
}

export class Processes {
  readonly byKey: Map<string, Process> = new Map();
  private isClosed = false;

  constructor(
    private readonly host: DispatchHost,
    private readonly records: Records,
    private readonly engines: Engines,
    private readonly onEnd: () => void,
  ) {}

  adopt(attempt: Attempt): void {
    const process = this.track(attempt.key);
    const adopted = this.engines.of(attempt).then((engine) => {
      process.engine = engine;
      if (engine.hasBegun?.(attempt.key) === false) return this.resume(attempt, process);
      const ending = engine.adopt(attempt.key);
      if (process.stoppedFor !== null) engine.stop(attempt.key, process.stoppedFor);
      return ending;
    });
    this.follow(process, adopted).catch((error: unknown) =>
      this.host.log.failure(`taking over the run on ${attempt.card}`, error),
    );
  }

  /** Resolves when the process has started, is held up, or will never start. */
  start(attempt: Attempt, settings: Settings): Promise<Started> {
    const process = this.track(attempt.key);
    return new Promise((resolve) => {
      const outcome = this.run({ attempt, settings, process, report: resolve }).catch(failedStart);
      void this.follow(process, outcome).then((ended) =>
        resolve({ reason: 'cause' in ended ? ended.cause : 'it was taken away before it started' }),
      );
    });
  }

  stop({ key }: Attempt, reason: string): void {
    const process = this.byKey.get(key);
    if (process) process.stoppedFor = reason;
    process?.engine?.stop(key, reason);
  }

  heartbeat({ key }: Attempt): void {
    this.byKey.get(key)?.engine?.heartbeat(key);
  }

  /** What the attempt waits for, if its worker is not simply at work. */
  waitOf({ key }: Attempt): Hold | null {
    const { delay, engine } = this.byKey.get(key) ?? {};
    if (delay) return { reason: delay, fix: 'It starts once `sync` succeeds.' };
    return engine?.waitOf?.(key) ?? null;
  }

  forget({ key }: Attempt): void {
    const engine = this.byKey.get(key)?.engine;
    this.byKey.delete(key);
    engine?.forget(key);
  }

  /** Starts nothing more. The next owner finds the pending attempts never started. */
  close(): void {
    this.isClosed = true;
    this.engines.close();
  }

  private track(key: string): Process {
    const process = {
      engine: null,
      outcome: null,
      stoppedFor: null,
      delay: null,
      runEndedAt: null,
    };
    this.byKey.set(key, process);
    return process;
  }

  private async follow(process: Process, ending: Promise<AttemptEnd>): Promise<AttemptEnd> {
    const outcome = (process.outcome = await ending);
    this.onEnd();
    return outcome;
  }

  /** Reads the board in time slices, and waits out a large write. `cardOf` reports any fault. */
  private async boardRead({ attempt }: Startup): Promise<void> {
    if (this.isClosed) return;
    const { board } = this.host.boards.slot(attempt.board);
    await Promise.allSettled([board?.readyToRead()]);
  }

  /** The card, if it is still this attempt's to work on. Await `boardRead` first. */
  private cardOf({ attempt, process }: Startup): BoardCard | null {
    if (this.isClosed || process.stoppedFor !== null) return null;
    const board = this.host.boards.board(attempt.board);
    board.refresh();
    const [card, run] = [board.cards.get(attempt.card), board.runs.openOn(attempt.card)];
    const isOwn = card && run?.id === attempt.run && holds(run, card) && !card.paused;
    return isOwn ? { board, card } : null;
  }

  /** Goes on with an earlier owner's attempt that has not begun, so its card keeps its turn. */
  private async resume(attempt: Attempt, process: Process): Promise<AttemptEnd> {
    const { file } = this.host.workers;
    const { board } = this.host.boards.slot(attempt.board);
    const [reading] = await Promise.allSettled([board?.readyToRead()]);
    // The round reports what is wrong with the board.
    if (!board || reading.status === 'rejected') return { kind: 'never_started' };
    file.refresh();
    const startup = { attempt, settings: file.settings, process, report: (): void => undefined };
    return this.run(startup).catch(failedStart);
  }

  private async run(startup: Startup): Promise<AttemptEnd> {
    const { attempt, settings, process } = startup;
    const isShared = settings.claim_through_git && attempt.role !== 'land';
    const isWon = !isShared || (await this.winsClaim(startup));
    if (!isWon) return { kind: this.records.isDraining ? 'never_started' : 'outbid' };
    process.engine = await this.engines.of(attempt);
    await this.boardRead(startup);
    const own = this.cardOf(startup);
    if (!own) return { kind: 'never_started' };
    const job = this.jobOf(startup, own);
    return process.engine.start(job, {
      settings,
      boardRead: () => this.boardRead(startup),
      begin: (workspace, remote) => this.begin(startup, workspace, remote),
      handedOver: (reason) => startup.report(reason ? { reason } : { workspace: job.workspace }),
    });
  }

  private jobOf({ attempt, settings }: Startup, { board, card }: BoardCard): Job {
    const { key, run, role, worker, repository, commit, agent } = attempt;
    const earlier = role === 'land' ? this.records.workspaces(board.slug).get(card.id) : undefined;
    const workspace =
      earlier?.given ??
      workspaceNameOf(this.records, board, settings, card, workerNamed(settings, worker));
    const place = { board: board.slug, card: card.id, workspace, repository, commit };
    return { key, run, role, worker, agent, ...place };
  }

  private begin(startup: Startup, workspace: WorkspaceRecord, remote?: RemotePlace): string | null {
    const { attempt, settings, report } = startup;
    const { board, card } = this.cardOf(startup) ?? {};
    if (!board || !card) return null;
    const { records, host } = this;
    const { key, run, startedAt, pool } = attempt;
    const kept = [
      records.workspaces(board.slug).put(card.id, workspace),
      records.logs(board.slug).put(String(run), { key, startedAt, runner: remote?.runner, pool }),
      ...(settings.push_work && workspace.repository
        ? [owePush(host.state, board.slug, card.id)]
        : []),
    ];
    host.state.write(() => host.state.applyAll(kept));
    const brief = host.briefFor(board, card);
    report({ workspace: workspace.path });
    const payload = { workspace: (remote ?? workspace).path, role: attempt.role };
    const event = { kind: 'spawned', before: card, after: card, payload } as const;
    board
      .write({ actor: DISPATCHER, run: (draft) => draft.note(event) })
      .catch((error: unknown) => host.log.failure(`noting the start of ${card.id}`, error));
    return brief;
  }

  /** Publishes the claim, retrying through an outage. Returns whether it still names this home. */
  private async winsClaim(startup: Startup): Promise<boolean> {
    const { attempt, process, report } = startup;
    const mark = claimMark(this.records.homeId(), attempt);
    let isPublished = false;
    for (let waitMs = FIRST_WAIT_MS; ; waitMs = Math.min(waitMs * 2, LONGEST_PUBLISH_WAIT_MS)) {
      await this.boardRead(startup);
      const { board, card } = this.cardOf(startup) ?? {};
      if (board && !board.identity.config.commit) return true;
      if (!board || !card || valueOf(card, 'claimedBy') !== mark) return false;
      if (isPublished) return true;
      if (this.records.isDraining) return false;
      try {
        await this.host.publish(board);
        [isPublished, process.delay] = [true, null];
      } catch (error) {
        if (!(error instanceof WorkflowError)) throw error;
        process.delay = `its claim is not published yet: ${error.message}`;
        report({ reason: process.delay });
        for (let ms = 0; ms < waitMs && !this.records.isDraining; ms += FIRST_WAIT_MS) {
          await sleep(FIRST_WAIT_MS, null, { ref: false });
        }
      }
    }
  }
}
