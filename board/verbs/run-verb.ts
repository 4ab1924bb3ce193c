// Takes a verb from its name and input to its answer, whichever front end it came through.
import { type VerbName, specOf } from '../contract/verbs.js';
import { WorkflowError } from '../model/errors.js';
import { type Caller, type Handlers, LONG_WRITES, type Services } from './context.js';
import { fetchFirst, sharedSlugs, warnIfStale } from './exchange.js';
import { HANDLERS } from './handlers.js';
import { viewToRead } from './open-board.js';
import { warnOfTrouble } from './read/check.js';
import { runWrite } from './run-write.js';

/** The verb table ties each handler to its place and its input, which has been through its schema. */
type AnyHandler = (...given: unknown[]) => unknown;

async function runOnBoard(
  services: Services,
  caller: Caller,
  name: VerbName,
  handler: AnyHandler,
  input: { if_revision?: string; mine?: boolean; where?: string },
): Promise<unknown> {
  const spec = specOf(name);
  if (spec.place === 'board') return handler(services, caller, input);
  if (spec.place === 'read') {
    const view = await viewToRead(services, caller, { mine: spec.dependsOnCaller, ...input });
    return handler(view, input);
  }
  const options = {
    revision: input.if_revision,
    isLong: LONG_WRITES.some((long) => long === name),
  };
  return runWrite(services, caller, spec, (edit) => handler(edit, input), options);
}

export async function runVerb(
  services: Services,
  caller: Caller,
  name: VerbName,
  input: object,
): Promise<unknown> {
  const spec = specOf(name);
  const handler = (HANDLERS as Handlers)[name] as AnyHandler | undefined;
  if (!handler) {
    const message = `\`${name}\` runs only from the command line`;
    throw new WorkflowError('usage', message, 'Run it there.');
  }
  const isFresh = 'fresh' in input && input.fresh === true;
  const mayBeStale = !isFresh && 'fresh' in spec.input.shape;
  if (spec.place === 'home' || spec.place === 'either') {
    if (isFresh) await fetchFirst(services, caller, sharedSlugs(services));
    if (mayBeStale && spec.answer.kind !== 'stream')
      warnIfStale(services, caller, sharedSlugs(services));
    return handler(services, caller, input);
  }
  const slug = services.boards.slugFor(caller.board);
  // Part of the workflow comes from these. Reading them writes local state, so do it first.
  services.dispatcher.refreshSettings();
  try {
    if (isFresh) await fetchFirst(services, caller, [slug]);
    return await runOnBoard(services, { ...caller, board: slug }, name, handler, input);
  } finally {
    warnOfTrouble(services, caller, slug, spec);
    if (mayBeStale) warnIfStale(services, caller, [slug]);
  }
}
