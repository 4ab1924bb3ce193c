// Runs the requests of workers on runners. Who is calling comes from the attempt, never the request.
import type { Invocation } from '../../contract/front.js';
import type { Reply } from '../../contract/protocol.js';
import type { DispatchHost } from '../../dispatch/host.js';
import { workspaceConfigOf } from '../../dispatch/placement.js';
import type { Attempt } from '../../dispatch/records.js';
import { digestOf } from '../../dispatch/workspaces/locations.js';
import { WorkflowError } from '../../model/errors.js';
import { isSameName } from '../../model/notation.js';
import type { RelayAnswer, RelayCall } from '../relay-messages.js';
import type { HandedWork } from '../work-order.js';
import { admit } from './relay-rules.js';
import { type RemoteWork, unfetchedWork } from './work.js';

/** A call is answered within this time, so that it can be a short activity whatever its verb. */
const LONGEST_CALL_MS = 2000;
/** A request that its runner no longer asks about is given up, as when a caller hangs up. */
const FORGET_AFTER_MS = 30_000;
/** With what makes it the attempt's own, an id stays within the owner's limit. */
const ID_KEPT = 150;

const PENDING: RelayAnswer = { kind: 'pending' };
const STALE: Reply = {
  type: 'error',
  error: {
    code: 'stale_run',
    message: 'this run has ended, so nothing was done',
    hint: 'Stop working on its card, and exit.',
  },
};

interface Running {
  readonly answer: Promise<RelayAnswer>;
  readonly expiry: NodeJS.Timeout;
}

export class RelayedRequests {
  private readonly running = new Map<string, Running>();

  constructor(
    private readonly host: DispatchHost,
    private readonly work: RemoteWork,
  ) {}

  /** `key` is the attempt that the calling runner was granted. Safe to repeat. */
  async answer(key: string, call: RelayCall): Promise<RelayAnswer> {
    const id = `${key} ${call.id}`;
    const running = this.running.get(id) ?? this.start(id, key, call);
    running.expiry.refresh();
    let timer: NodeJS.Timeout | undefined;
    const tooLong = new Promise<RelayAnswer>((resolve) => {
      timer = setTimeout(resolve, LONGEST_CALL_MS, PENDING).unref();
    });
    return Promise.race([running.answer, tooLong]).finally(() => clearTimeout(timer));
  }

  private start(id: string, key: string, call: RelayCall): Running {
    const hangUp = new AbortController();
    const expiry = setTimeout(() => {
      hangUp.abort();
      this.running.delete(id);
    }, FORGET_AFTER_MS).unref();
    const running = { answer: this.run(key, call, hangUp.signal), expiry };
    this.running.set(id, running);
    return running;
  }

  private async run(key: string, call: RelayCall, hungUp: AbortSignal): Promise<RelayAnswer> {
    const { home, workers } = this.host;
    const attempt = workers.records.attempts.get(key);
    if (!attempt) return { kind: 'answered', reply: STALE };
    const sent: { id?: unknown; board?: unknown } = { ...(call.request as object) };
    const request = {
      ...sent,
      // A stored answer is found by its id, so one attempt must not be able to name another's.
      id:
        typeof sent.id === 'string'
          ? `${sent.id.slice(0, ID_KEPT)}-${digestOf(sent.id)}@${key}`
          : undefined,
      run: String(attempt.run),
      actor: attempt.worker,
      board: attempt.board,
      cwd: home.path,
      namedHome: true,
    };
    let needsWork = false;
    const screen = async (invocation: Invocation, warn: (line: string) => void): Promise<void> => {
      const needed = this.check(attempt, invocation, invocation.board ?? sent.board, warn);
      if (needed === 'no' || !this.work.hasWorktree(key)) return;
      // A run that has ended gets `stale_run` from the verb, and its work waits for its exit.
      if (!this.host.state.runs.isOpen(attempt.run)) return;
      needsWork = call.work === undefined;
      const failure = call.work ? await this.take(key, call.work) : 'its commits are not here yet';
      if (failure === null) return;
      if (needed === 'if_possible' && !needsWork) return warn(failure);
      const hint = 'The commits are safe in this worktree. Run the command again in a while.';
      throw new WorkflowError('git_failed', `nothing was written, since ${failure}`, hint);
    };
    const { reply, payload } = await this.host.respond(request, {
      hungUp,
      progress(): void {},
      screen,
    });
    if (needsWork) return { kind: 'need_work' };
    return reply.type === 'leaving' ? PENDING : { kind: 'answered', reply, payload };
  }

  private check(
    attempt: Attempt,
    invocation: Invocation,
    board: unknown,
    warn: (line: string) => void,
  ): ReturnType<typeof admit> {
    const { home, boards, workers } = this.host;
    if (typeof board === 'string' && board.trim().toLowerCase() !== attempt.board) {
      const message = `a worker on a runner can use only its card's board, ${attempt.board}`;
      throw new WorkflowError('usage', message, 'Leave --board out.');
    }
    if (invocation.actor !== undefined && !isSameName(invocation.actor, attempt.worker))
      warn(`--as is ignored on a runner, so this acts as ${attempt.worker}`);
    return admit(invocation, () =>
      workspaceConfigOf(home, boards.board(attempt.board), workers.file.settings),
    );
  }

  /** Returns null, or why the work is not here. */
  private async take(key: string, work: HandedWork): Promise<string | null> {
    if ('failure' in work) return work.failure;
    return this.work.take(key, work.commit).then(
      () => null,
      (error: unknown) => unfetchedWork(key, error),
    );
  }
}
