// Runs a verb's write in the board's queue, once for each request.
import type { VerbSpec } from '../contract/verb-spec.js';
import type { Draft } from '../held/draft.js';
import { WorkflowError } from '../model/errors.js';
import { type Work } from '../model/work.js';
import {
  type Caller,
  type Edit,
  type Services,
  audienceOf,
  boardOf,
  storeAnswer,
  viewOf,
} from './context.js';
import { awaitLandings, storeLandings, storedLandings } from './landings.js';
import { answerEffects } from './large-answer.js';
import { openBoard } from './open-board.js';
import {
  awaitOwnCard,
  keepReport,
  noteEndedRuns,
  requireLiveRun,
  workerOf,
} from './worker-calls.js';

interface Options {
  /** What `--if-revision` asks for. */
  readonly revision?: string;
  /** Whether the handler gives `Work`. */
  readonly isLong?: boolean;
}

interface Written {
  readonly answer: unknown;
  readonly warnings: readonly string[];
  readonly landings: readonly string[];
}

async function write(
  services: Services,
  caller: Caller,
  spec: VerbSpec,
  handle: (edit: Edit) => unknown,
  { revision, isLong }: Options,
): Promise<unknown> {
  const actor = await caller.actor();
  await awaitOwnCard(services, caller);
  const board = await openBoard(services, caller);
  await board.caughtUp();
  if (spec.reversesSaves) await board.saveSettled();
  const { requestId: request, isAtTerminal, zone } = caller;
  const { workers } = services.dispatcher.host;
  let last: Draft | undefined;
  const earlierTry = (): Written | undefined => {
    const earlier = services.state.requests.answerTo(request);
    return (
      earlier && {
        answer: earlier.value,
        warnings: [],
        landings: storedLandings(services, request),
      }
    );
  };
  const begin = (draft: Draft): Edit => {
    last = draft;
    requireLiveRun(services, caller.run);
    const warn = (line: string): void => void draft.warnings.push(line);
    return {
      draft,
      workers,
      isAtTerminal,
      revision,
      ...viewOf(services, board),
      actor,
      zone,
      warn,
    };
  };
  const end = (edit: Edit, value: unknown): Written => {
    const { draft } = edit;
    noteEndedRuns(services, caller, edit, spec.endsClaims);
    storeLandings(edit, request);
    if (draft.isLarge) draft.largeAnswer = answerEffects(edit, request, value);
    else if (draft.effects.length > 0 || draft.remark !== null) storeAnswer(edit, request, value);
    return { answer: value, warnings: draft.warnings, landings: draft.landings };
  };
  const run = (draft: Draft): Written => {
    const edit = begin(draft);
    return end(edit, handle(edit));
  };
  function* work(draft: Draft): Work<Written> {
    const earlier = earlierTry();
    if (earlier) return earlier;
    const timesOf: Edit['timesOf'] = (card) => draft.newTimes.get(card.id) ?? board.timesOf(card);
    const edit = { ...begin(draft), timesOf };
    return end(edit, yield* handle(edit) as Work<unknown>);
  }
  const terms = {
    actor,
    judgedAs: workerOf(services, caller, board.workflow) ?? actor,
    // What `restore` puts back may be anyone's.
    isOwn: !caller.isNamed && caller.run === undefined && !spec.reversesSaves,
    alone: spec.archives ?? spec.writesAlone,
  };
  const written = isLong
    ? board.write({ ...terms, alone: true, audience: audienceOf(services, caller), work })
    : board.write({ ...terms, run: (draft) => earlierTry() ?? run(draft) });
  const { answer, warnings, landings } = await written.finally(() => keepReport(services, last));
  for (const line of new Set(warnings)) caller.warn(line);
  return awaitLandings(services, caller, answer, landings);
}

export function runWrite(
  services: Services,
  caller: Caller,
  spec: VerbSpec,
  handle: (edit: Edit) => unknown,
  options: Options = {},
): Promise<unknown> {
  const attempt = (): Promise<unknown> => write(services, caller, spec, handle, options);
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
