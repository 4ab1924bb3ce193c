// The verbs about the running owner and its publishing: `status`, `findings`, `sync` and `stop`.
import { dirname } from 'node:path';
import { configOf } from '../../backings/config.js';
import { realPathOf } from '../../backings/durable.js';
import type { BoardStatusJson, PublishJson } from '../../contract/home-verbs.js';
import type { Results } from '../../contract/verbs.js';
import { findingsWithoutOwner } from '../../findings/tracking.js';
import type { BoardSlot } from '../../held/board-slot.js';
import type { HeldBoard } from '../../held/held-board.js';
import type { Home } from '../../home/paths.js';
import { WorkflowError, attempt, toWorkflowError } from '../../model/errors.js';
import type { Caller, Handler, Services } from '../context.js';
import { exchange } from '../exchange.js';
import { topLevel } from '../read/stats.js';

export async function sync(services: Services, caller: Caller): Promise<PublishJson> {
  const publishing = await exchange(services, caller, 'sync');
  if (publishing) {
    const reading = publishing.reading();
    // A reviewer who gets the card needs its work too.
    await services.pushes.settled();
    return reading;
  }
  const message = `board ${services.boards.slugFor(caller.board)} is not published through git`;
  throw new WorkflowError('cannot_publish', message, 'Turn that on with `init --commit`.');
}

function unopened(slug: string): BoardStatusJson {
  const counts = { generation: 0, loads: 0, cards: null, problems: null };
  return {
    slug,
    backing: null,
    ...counts,
    sources: [],
    publish: null,
    save_risk: null,
    error: null,
  };
}

function saveRiskOf({ backing: { text }, identity }: HeldBoard): string | null {
  const store = realPathOf(identity.config.path);
  const fault = text?.replacing.riskIn(text.hasFilePerCard ? store : dirname(store));
  return fault
    ? `${fault}, so an editor's save by rename at the moment of a write can be lost`
    : null;
}

async function describeSlot(services: Services, slot: BoardSlot): Promise<BoardStatusJson> {
  const { slug, board, fault } = slot;
  if (!board) return { ...unopened(slug), error: fault?.message ?? null };
  const failure = await board.readyToRead().then(() => null, toWorkflowError);
  return {
    slug,
    backing: board.identity.config.backing,
    generation: board.identity.generation,
    loads: slot.loads,
    cards: topLevel(board.cards).length,
    problems: board.problems().length + Number(fault !== null),
    sources: board.sources().map((held) => {
      const { kind, ...cause } = held.trust();
      return { path: held.source.path, trust: kind, ...cause };
    }),
    publish: services.publishingOf(board)?.reading() ?? null,
    save_risk: saveRiskOf(board),
    error: (failure ?? fault)?.message ?? null,
  };
}

export async function status(services: Services, caller: Caller): Promise<Results['status']> {
  const boards = await Promise.all(
    services.boards.all().map((slot) => describeSlot(services, slot)),
  );
  return {
    owner: services.describeOwner(),
    caller: caller.program ?? 'node',
    boards,
    findings: services.findings.list(false),
  };
}

export const findings: Handler<'findings'> = async (services, _caller, { all = false }) => {
  const boards = services.boards.all().flatMap(({ board }) => board ?? []);
  // Failures are not lost: a board that cannot be read is listed as a finding.
  await Promise.allSettled(boards.map((board) => board.steadyToRead()));
  return services.findings.list(all);
};

/** Reads only the configuration and the stored findings, and opens no board. */
export function statusWithoutOwner(home: Home, program?: 'native'): Results['status'] {
  const boards = home.slugs().flatMap((slug): BoardStatusJson[] => {
    const read = attempt(() => configOf(home, slug));
    if ('error' in read) return [{ ...unopened(slug), error: read.error.message }];
    if (!read.done) return [];
    const unknown = { state: 'unknown', unpushed: null, since: null, error: null } as const;
    return [
      { ...unopened(slug), backing: read.done.backing, publish: read.done.commit ? unknown : null },
    ];
  });
  return { owner: null, caller: program ?? 'node', boards, findings: findingsWithoutOwner(home) };
}

export function stop(services: Services): Results['stop'] {
  services.leave();
  return { stopped: true, pid: services.describeOwner().pid };
}
