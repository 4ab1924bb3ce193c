// Runs a verb's write in the board's queue, once for each request.
import type { VerbSpec } from '../contract/verb-spec.js';
import type { Draft } from '../held/draft.js';
import { WorkflowError } from '../model/errors.js';
import { type Caller, type Edit, type Services, boardOf, storeAnswer, viewOf } from './context.js';
import { awaitLandings, storeLandings, storedLandings } from './landings.js';
import { openBoard } from './open-board.js';
import {
  awaitOwnCard,
  keepReport,
  noteEndedRuns,
  requireLiveRun,
  workerOf,
} from './worker-calls.js';

async function write(
  services: Services,
  caller: Caller,
  spec: VerbSpec,
  handle: (edit: Edit) => unknown,
  revision: string | undefined,
): Promise<unknown> {
  const actor = await caller.actor();
  await awaitOwnCard(services, caller);
  const board = await openBoard(services, caller);
  await board.caughtUp();
  if (spec.reversesSaves) await board.saveSettled();
  const { requestId: request, isAtTerminal, zone } = caller;
  const { workers } = services.dispatcher.host;
  let last: Draft | undefined;
  const written = board.write({
    actor,
    judgedAs: workerOf(services, caller, board.workflow) ?? actor,
    // What `restore` puts back may be anyone's.
    isOwn: !caller.isNamed && caller.run === undefined && !spec.reversesSaves,
    alone: spec.archives ?? spec.writesAlone,
    run(draft) {
      last = draft;
      const earlier = services.state.requests.answerTo(request);
      if (earlier) {
        return { answer: earlier.value, warnings: [], landings: storedLandings(services, request) };
      }
      requireLiveRun(services, caller.run);
      const warn = (line: string): void => void draft.warnings.push(line);
      const view = { ...viewOf(services, board), actor, zone, warn };
      const edit = { draft, workers, isAtTerminal, revision, ...view };
      const value = handle(edit);
      noteEndedRuns(services, caller, edit, spec.endsClaims);
      storeLandings(edit, request);
      if (draft.effects.length > 0 || draft.remark !== null) storeAnswer(edit, request, value);
      return { answer: value, warnings: draft.warnings, landings: draft.landings };
    },
  });
  const { answer, warnings, landings } = await written.finally(() => keepReport(services, last));
  for (const line of new Set(warnings)) caller.warn(line);
  return awaitLandings(services, caller, answer, landings);
}

export function runWrite(
  services: Services,
  caller: Caller,
  spec: VerbSpec,
  handle: (edit: Edit) => unknown,
  revision?: string,
): Promise<unknown> {
  const attempt = (): Promise<unknown> => write(services, caller, spec, handle, revision);
  return attempt().catch(async (error: unknown) => {
    if (!(error instanceof WorkflowError)) throw error;
    if (error.code === 'board_retired') return attempt();
    // The refusal may come from a save that is merged once git has said that it did not make it.
    const { gitChecks } = boardOf(services, caller);
    if (!gitChecks.isPending) throw error;
    await gitChecks.brieflyAwaited();
    return attempt();
  });
}
