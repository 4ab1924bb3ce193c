// `forge`: status, sync, push and accept.
import type { ForgeJson, IssueJson } from '../contract/forge-verbs.js';
import type { ForgeService } from '../forge/service.js';
import type { Card } from '../model/card.js';
import { change } from '../model/change.js';
import { WorkflowError } from '../model/errors.js';
import { issueLine, issueNumberOf, withIssueLine } from '../model/issue-link.js';
import { describeProblem } from '../model/problems.js';
import { type Caller, type Handler, OwnerLeaving, type Services, boardOf } from './context.js';
import { findUnique } from './find.js';
import { viewToRead } from './open-board.js';

const TRIED_AGAIN = 'It is tried again by itself; see `forge status`.';

async function requireForge(services: Services): Promise<ForgeService> {
  const service = await services.forge();
  if (service) return service;
  const problem = services.dispatcher.settingsProblem;
  if (problem) throw new WorkflowError('config_invalid', describeProblem(problem), 'Correct it.');
  const hint = `Add \`forge:\` to ${services.home.dispatchSettings}.`;
  throw new WorkflowError('no_forge', 'this home has no forge', hint);
}

/** A slow forge must not keep the owner from stopping. The caller then asks the next owner. */
function unlessLeaving<T>({ leaving }: Services, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const onLeaving = (): void => reject(new OwnerLeaving());
    if (leaving.aborted) onLeaving();
    leaving.addEventListener('abort', onLeaving);
    work.then(resolve, reject).finally(() => leaving.removeEventListener('abort', onLeaving));
  });
}

function present(service: ForgeService): ForgeJson {
  const { kind, url, repo } = service.session.settings;
  const { lastContact, lastSync, rateLimit, failure } = service.standing;
  const seconds = (ms: number | null): number | null => ms && Math.floor(ms / 1000);
  return {
    kind,
    url,
    repo,
    last_contact: seconds(lastContact),
    last_sync: seconds(lastSync),
    rate_limit: rateLimit && {
      limit: rateLimit.limit,
      remaining: rateLimit.remaining,
      resets_at: Math.floor(rateLimit.resetsAt / 1000),
    },
    error: failure?.message ?? null,
    retry_at: seconds(failure && Math.max(failure.retryAt, service.session.now())),
    problems: service.waitsOfParts().map(({ message }) => message),
    ignored_issues: service.parts
      .flatMap((part) => part.ignored?.() ?? [])
      .toSorted((a, b) => a - b),
  };
}

async function sync(services: Services): Promise<ForgeService> {
  const service = await requireForge(services);
  await unlessLeaving(services, service.sync());
  // The settings changed meanwhile.
  if (service.session.ended.aborted) return sync(services);
  const { failure } = service.standing;
  if (failure) throw new WorkflowError('forge_failed', failure.message, TRIED_AGAIN);
  return service;
}

async function push(services: Services, caller: Caller, { id }: Card): Promise<IssueJson> {
  const service = await requireForge(services);
  const actor = await caller.actor();
  const { pushCard } = await import('../forge/issues/push.js');
  const { ForgeError } = await import('../forge/forge.js');
  const pushing = service.enqueue(() =>
    pushCard(service.session, boardOf(services, caller), id, actor),
  );
  try {
    const { number, url, isNew } = await unlessLeaving(services, pushing);
    return { id, url, number, created: isNew };
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    throw new WorkflowError(
      'forge_failed',
      error.message,
      'Run it again; it makes no second issue.',
    );
  }
}

/** It only marks the card, so any clone will do. The home that has the forge brings the text. */
async function accept(services: Services, caller: Caller, card: Card): Promise<IssueJson> {
  const { id } = card;
  const [url, revision] = [issueLine(card, 'issue'), issueLine(card, 'waitingEdit')];
  if (url === null || revision === null) {
    const message = `no edit to the issue of ${id} waits for a person`;
    throw new WorkflowError('wrong_status', message, '`attention` lists those that do.');
  }
  if (caller.run !== undefined) {
    const message = "a worker cannot accept an outsider's edit";
    throw new WorkflowError('against_rule', message, 'Leave it to a person.');
  }
  const board = boardOf(services, caller);
  await board.write({
    actor: await caller.actor(),
    run(draft) {
      const before = draft.cards.get(id);
      if (before)
        draft.edit(change('edited', before, withIssueLine(before, 'acceptedEdit', revision)));
    },
  });
  const service = await services.forge();
  if (service) await unlessLeaving(services, service.runDue());
  const waiting = issueLine(board.cards.get(id) ?? card, 'waitingEdit');
  if (waiting !== null && waiting !== revision) {
    const message = `${url} has been edited again, so nothing was accepted`;
    throw new WorkflowError('changed_since', message, 'Read it, and run this again.');
  }
  if (waiting !== null) caller.warn(`${id} gets the text once the forge has been read again`);
  const number = service && issueNumberOf(card, service.session.settings);
  return { id, url, number, created: false };
}

export const forge: Handler<'forge'> = async (services, caller, { action = 'status', id }) => {
  const takesCard = action === 'push' || action === 'accept';
  if (takesCard !== (id !== undefined)) {
    const message = `\`forge ${action}\` takes ${takesCard ? 'a' : 'no'} card`;
    throw new WorkflowError('usage', message, 'See `supercode workflow forge --help`.');
  }
  if (id !== undefined) {
    const card = findUnique(await viewToRead(services, caller, {}), id);
    return action === 'push' ? push(services, caller, card) : accept(services, caller, card);
  }
  const service = await (action === 'sync' ? sync(services) : requireForge(services));
  const problem = services.dispatcher.settingsProblem;
  if (problem) caller.warn(describeProblem(problem));
  return present(service);
};
