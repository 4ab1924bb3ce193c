// Builds what an owner holds and runs in the background, ties the parts together, and runs their
// life cycle.
import { join } from 'node:path';
import { freeOldCopies } from '../client/tuning.js';
import { dispatchableBy } from '../dispatch/candidates.js';
import { Dispatcher, waitsOf } from '../dispatch/dispatcher.js';
import type { PoolEngine } from '../dispatch/engine.js';
import { LocalLauncher } from '../dispatch/process/local-launcher.js';
import { PullWork } from '../dispatch/pull-work.js';
import { Pushes } from '../dispatch/pushes.js';
import type { Settings } from '../dispatch/settings.js';
import { WorkerState } from '../dispatch/worker-state.js';
import { Feed } from '../feed/feed.js';
import { Findings, type FindingsPolicy } from '../findings/findings.js';
import { Boards } from '../held/boards.js';
import { Deadlines } from '../held/deadlines.js';
import { FolderWatches } from '../held/folder-watches.js';
import type { HeldBoard } from '../held/held-board.js';
import type { Log } from '../held/resources.js';
import type { Service } from '../held/service.js';
import { SharedHistory } from '../history/shared-history.js';
import type { Home } from '../home/paths.js';
import { Mail } from '../mail/mail.js';
import type { Respond } from '../socket/listener.js';
import { LocalState } from '../state/local-state.js';
import { type Services, viewOf } from '../verbs/context.js';
import { brief } from '../verbs/read/brief.js';
import { ClaimExpiry } from './claim-expiry.js';
import { ForgeLoader } from './forge-loader.js';
import { historyPlaceOf } from './history-place.js';
import { Publishers } from './publishers.js';
import { RosterLoader } from './roster-loader.js';

/** Starts, feeds and closes all the background services. A failure in one stops no other. */
export class LifeCycle {
  private readonly services: Service[] = [];

  constructor(private readonly onFailure: (name: string, error: unknown) => void) {}

  add<Added extends Service>(service: Added): Added {
    this.services.push(service);
    return service;
  }

  get hasWork(): boolean {
    return this.services.some(({ hasWork }) => hasWork);
  }

  expectsWork(): boolean {
    return this.services.some((service) => service.expectsWork?.());
  }

  hasLeases(): boolean {
    return this.services.some((service) => service.hasLeases?.());
  }

  start(): void {
    this.each('starting', (service) => service.start?.());
  }

  patrol(): void {
    this.each('the patrol of', (service) => service.patrol?.());
  }

  /** Feeds a board's changes to the services. Returns a function that detaches them. */
  attach(board: HeldBoard): () => Promise<void> {
    for (const service of this.services) service.attach?.(board);
    board.changes.subscribe((change) => {
      if (change.kind === 'retired') return;
      this.each(`a change to board ${board.slug}, in`, (service) =>
        service.onChange?.(board, change),
      );
    });
    return async () => {
      await Promise.all(this.services.toReversed().map(async (service) => service.detach?.(board)));
    };
  }

  async close(): Promise<void> {
    for (const service of this.services.toReversed()) {
      try {
        await service.close?.();
      } catch (error) {
        this.onFailure(`closing ${service.name}`, error);
      }
    }
  }

  private each(doing: string, step: (service: Service) => void): void {
    for (const service of this.services) {
      try {
        step(service);
      } catch (error) {
        this.onFailure(`${doing} ${service.name}`, error);
      }
    }
  }
}

const OLD_COPIES: Service = {
  name: 'freeing old copies of files',
  onChange(_board, { kind }): void {
    // Later, so that the call which found the edit is answered first.
    if (kind === 'edited') setImmediate(freeOldCopies);
  },
};

/** Gives the findings what they need from the dispatcher, the mail and the publishers. */
function newFindings(
  dispatcher: Dispatcher,
  mail: Mail,
  publishers: Publishers,
  pushes: Pushes,
  history: SharedHistory,
  forge: ForgeLoader,
  roster: RosterLoader,
): Findings {
  const policies = new WeakMap<Settings, FindingsPolicy>();
  return new Findings({
    ...dispatcher.host,
    policy(): FindingsPolicy {
      const { settings } = dispatcher;
      const policy = policies.get(settings) ?? {
        bounds: settings.findings,
        isNotifying: settings.notify !== null,
        isDispatchable: dispatchableBy(settings),
      };
      policies.set(settings, policy);
      return policy;
    },
    homeWaits: () => [...waitsOf(dispatcher), ...mail.waits(), ...pushes.waits()],
    forgeWaits: () => forge.waits(),
    poolWaits: () => roster.waits(),
    nextMailDeadline: () => mail.host.state.deliveries.nextDue(),
    publishingOf: (board) => publishers.of(board)?.reading(),
    historyWaits: (board) => history.waitsOf(board),
    noticeOf: ({ kind, board, subject, title, message, raisedAt }) =>
      dispatcher.records.notice({
        kind,
        board,
        subject,
        task_id: title === undefined ? null : subject,
        title: title ?? null,
        message,
        at: Math.floor((raisedAt ?? 0) / 1000),
      }),
    onNotices: () => dispatcher.request(),
  });
}

export type Parts = Omit<Services, 'describeOwner' | 'leave' | 'leaving'>;

/** A callback here may use a part that is built later, since none runs before this returns. */
export function assemble(
  home: Home,
  log: Log,
  dist: string,
  lifeCycle: LifeCycle,
  respond: Respond,
): Parts {
  const state = new LocalState(home.state, (line) => log.line(line));
  const resources = {
    state,
    log,
    workers: new WorkerState(home, state),
    watches: new FolderWatches(home.scratch),
    isCheckoutBusy: (slug: string): boolean => publishers.isCheckoutBusy(slug),
  };
  const deadlines = lifeCycle.add(new Deadlines(log));
  const boards = lifeCycle.add(new Boards(home, resources, (board) => lifeCycle.attach(board)));
  const host = { ...resources, home, boards, deadlines };
  const publishers: Publishers = lifeCycle.add(
    new Publishers(home, resources, () => boards.all().flatMap(({ board }) => board ?? [])),
  );
  lifeCycle.add(new ClaimExpiry(resources, deadlines));
  const supervisorScript = join(dist, 'supervisor.cjs');
  const dispatcher: Dispatcher = lifeCycle.add(
    new Dispatcher({
      ...host,
      launcher: new LocalLauncher({ home, supervisorScript, log: (line) => log.line(line) }),
      commandScript: join(dist, 'supercode.cjs'),
      respond,
      onEnded(run): void {
        pushes.request();
        mail.workerEnded(run);
      },
      tokenVariables: async () => (await forge.current())?.tokenVariables() ?? [],
      async poolEngine(requestRound): Promise<PoolEngine> {
        const { RemoteEngine } = await import('../cluster/owner/remote-engine.js');
        return new RemoteEngine(dispatcher.host, requestRound);
      },
      briefFor: (board, { id }) => brief(viewOf(host, board), { id }).context,
      publish: async (board) => publishers.of(board)?.sync(),
    }),
  );
  const pushes: Pushes = lifeCycle.add(new Pushes(host, () => dispatcher.settings));
  const mail: Mail = lifeCycle.add(
    new Mail({
      ...host,
      isAtWork: (run) => dispatcher.records.attemptOf(run) !== undefined,
      settleMs: () => dispatcher.settings.settle,
      onChange: () => findings.request(),
    }),
  );
  const sharedHistory = lifeCycle.add(
    new SharedHistory({
      ...resources,
      homeId: () => dispatcher.records.homeId(),
      isSharing: () => dispatcher.settings.share_history,
      sharesOutput: () => dispatcher.settings.share_failure_output,
      placeOf: historyPlaceOf,
      onImported: () => dispatcher.request(),
    }),
  );
  const forge: ForgeLoader = lifeCycle.add(
    new ForgeLoader({ ...host, work: new PullWork(host) }, () => dispatcher.settings.forge),
  );
  const roster = lifeCycle.add(new RosterLoader(dispatcher));
  const findings = lifeCycle.add(
    newFindings(dispatcher, mail, publishers, pushes, sharedHistory, forge, roster),
  );
  lifeCycle.add(OLD_COPIES);
  const feed = lifeCycle.add(new Feed(host));
  return {
    ...host,
    dispatcher,
    pushes,
    mail,
    findings,
    sharedHistory,
    forge: () => forge.current(),
    roster: () => roster.current(),
    publishingOf: (board) => publishers.of(board),
    follow: (request) => feed.follow(request),
  };
}
