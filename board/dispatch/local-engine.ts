// Carries out jobs on this machine: makes the workspace, and launches the worker's command in it.
import type { Card } from '../model/card.js';
import { messageOf } from '../model/errors.js';
import { pullStateOf } from '../model/pull-state.js';
import type { Engine, Job, JobContext } from './engine.js';
import type { DispatchHost } from './host.js';
import type { Launch } from './launcher.js';
import { refuseBoardBranch, requestFor, workspaceConfigOf } from './placement.js';
import type { WorkspaceRecord } from './records.js';
import { type Settings, opensPulls, workerNamed } from './settings.js';
import { type Incoming, SharedWork } from './shared-work.js';
import type { AttemptEnd } from './verdict.js';
import { installCommand, workerEnvironment } from './worker-environment.js';
import {
  type WorkspaceConfig,
  WorkspaceRefused,
  type WorkspaceRequest,
  validate,
} from './workspaces/locations.js';
import { headOf } from './workspaces/work-state.js';
import { prepareWorkspace } from './workspaces/workspaces.js';

const LONGEST_LANDING_MS = 3_600_000;

function isMerged(card: Card | undefined): boolean {
  return card !== undefined && pullStateOf(card)?.name === 'merged';
}

export class LocalEngine implements Engine {
  private commands: string | undefined;

  constructor(private readonly host: DispatchHost) {}

  async start(job: Job, context: JobContext): Promise<AttemptEnd> {
    const { settings } = context;
    const command =
      job.role === 'land' ? settings.land : workerNamed(settings, job.worker)?.command;
    if (!command) throw new WorkspaceRefused('its command is no longer in dispatch.yaml');
    const workspace = await this.workspaceFor(job, settings);
    const head = job.commit ? await headOf(workspace) : null;
    if (job.commit && !head?.startsWith(job.commit)) return { kind: 'moved' };
    const launch = await this.launchOf(job, settings, workspace);
    await context.boardRead();
    const stdin = context.begin(workspace);
    if (stdin === null) return { kind: 'never_started' };
    return this.host.launcher.start({ ...launch, command, stdin });
  }

  adopt(key: string): Promise<AttemptEnd> {
    return this.host.launcher.adopt(key);
  }

  stop(key: string): void {
    this.host.launcher.stop(key);
  }

  heartbeat(key: string): void {
    this.host.launcher.heartbeat(key);
  }

  forget(key: string): void {
    this.host.launcher.forget(key);
  }

  close(): void {
    this.host.launcher.close();
  }

  /** Makes the job's workspace, or finds it as it was left. */
  async workspaceFor(job: Job, settings: Settings): Promise<WorkspaceRecord> {
    const { records } = this.host.workers;
    const board = this.host.boards.board(job.board);
    const card = board.cards.get(job.card);
    if (!card) throw new WorkspaceRefused('its card is gone');
    const earlier = records.workspaces(board.slug).get(card.id);
    const config = workspaceConfigOf(this.host.home, board, settings);
    const usual = requestFor(records, board, card, job.workspace);
    const isNewTurn = usual.isNewTurn || (isMerged(card) && job.role === 'implement');
    const request = { ...usual, isNewTurn, startsFromRemote: opensPulls(settings) };
    if (!earlier) refuseBoardBranch(this.host.boards, request);
    // A landing that checks no commit would land others' commits unreviewed.
    const takesIn = job.role !== 'land' || Boolean(job.commit);
    const fetches = (settings.push_work || request.startsFromRemote) && takesIn;
    const incoming = fetches ? await this.fetchFor(request, config) : null;
    // A merged blocker's work is on the fetched default branch, where it may look quite different.
    const blockers = request.blockers.filter(
      ({ cardId }) => !(incoming && request.startsFromRemote && isMerged(board.cards.get(cardId))),
    );
    const prepared = await prepareWorkspace(
      { ...request, blockers, pushed: incoming?.tips },
      config,
    );
    await incoming?.own.bringForward(prepared.path);
    const author = job.role === 'implement' ? job.worker : (earlier?.worker ?? job.worker);
    return { ...prepared, given: job.workspace, worker: author };
  }

  /** All of the job's launch but what it runs and reads. */
  async launchOf(
    job: Job,
    settings: Settings,
    workspace: WorkspaceRecord,
  ): Promise<Omit<Launch, 'command' | 'stdin'>> {
    const { home, commandScript } = this.host;
    const worker = workerNamed(settings, job.worker);
    const env = workerEnvironment(job, {
      home: home.path,
      commands: (this.commands ??= installCommand(home, commandScript)),
      workspace: workspace.path,
      added: worker?.env,
      withheld: await this.host.tokenVariables(),
    });
    const launch = { key: job.key, cwd: workspace.path, env };
    if (job.role === 'land' || !worker) {
      return { ...launch, setup: null, timeoutMs: LONGEST_LANDING_MS, stallMs: null };
    }
    const setup = worker.setup && { command: worker.setup, doneMark: workspace.doneMark };
    return { ...launch, setup, timeoutMs: worker.timeout, stallMs: worker.stall };
  }

  /** Work goes on while the remote is down. No push then overwrites what was missed. */
  private async fetchFor(
    request: WorkspaceRequest,
    config: WorkspaceConfig,
  ): Promise<Incoming | null> {
    const repository = request.workspace.kind === 'worktree' && validate(request, config);
    if (!repository) return null;
    try {
      return await new SharedWork(this.host, request.board).fetch(repository, request);
    } catch (error) {
      this.host.log.line(`fetching the pushed work of ${request.cardId}: ${messageOf(error)}`);
      return null;
    }
  }
}
