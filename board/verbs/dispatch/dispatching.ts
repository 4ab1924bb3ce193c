// The verbs that turn the dispatcher on and off, run one round by hand, and explain a round.
import type { DispatchingJson } from '../../contract/dispatch-verbs.js';
import type { Results } from '../../contract/verbs.js';
import { inSeconds } from '../../dispatch/candidates.js';
import { requestFor, workspaceConfigOf, workspaceNameOf } from '../../dispatch/placement.js';
import type { Started } from '../../dispatch/processes.js';
import { retryAt } from '../../dispatch/records.js';
import { machineOf } from '../../dispatch/settings.js';
import {
  type Late,
  type Obstacle,
  type Order,
  type Skip,
  type Start,
  holdOn,
} from '../../dispatch/view.js';
import { checkWorkspace } from '../../dispatch/workspaces/locations.js';
import type { HeldBoard } from '../../held/held-board.js';
import { checkoutAround } from '../../home/repository.js';
import { type Card, isOpen, isWaiting } from '../../model/card.js';
import { valueOf } from '../../model/fields.js';
import { hasLapsed } from '../../model/milestones.js';
import { isSameName } from '../../model/notation.js';
import { isLanding, offerOf } from '../../model/offer.js';
import { explainPull, livePullOf } from '../../model/pull-state.js';
import { lateFrom, pendingStartBy, periodOf } from '../../model/schedule.js';
import { counted } from '../../model/text.js';
import { refusalsAhead } from '../../workflow/next-moves.js';
import { heldUpBy, statusOf } from '../../workflow/readiness.js';
import { asHold, holdOnRun } from '../../workflow/start.js';
import { awaitsRun } from '../../workflow/steps.js';
import { Dispatchers } from '../attention/dispatchers.js';
import {
  type Caller,
  type Handler,
  OwnerLeaving,
  type Services,
  type View,
  awaitSignal,
  boardOf,
  viewOf,
} from '../context.js';
import { findCard } from '../find.js';
import { withPool } from './runners.js';

export function dispatchState({ dispatcher }: Services, slug: string): DispatchingJson {
  const { records, notices } = dispatcher;
  return {
    board: slug,
    dispatching: records.switches.get(slug) !== undefined,
    draining: records.home.get('draining') !== undefined,
    running: dispatcher.underWay.map(({ board, card, worker, role, run }) => ({
      board,
      task_id: card,
      worker,
      role,
      run_id: run,
    })),
    notify_error: notices.failure,
  };
}

function warnOfNoWorkers({ dispatcher, home }: Services, { warn }: Caller): void {
  if (Object.keys(dispatcher.settings.workers).length > 0 || dispatcher.settingsProblem) return;
  warn(`${home.dispatchSettings} names no worker, so nothing can start`);
}

function warnOfPulling({ dispatcher }: Services, { identity }: HeldBoard, { warn }: Caller): void {
  const { commit, branch, pull } = identity.config;
  if (!dispatcher.settings.land || !commit || branch || pull === 'always') return;
  warn(
    'once work lands on the branch that holds the board, the board is not shared until this checkout pulls; ' +
      'run `init --pull always` here',
  );
}

function warnOfCleaning({ home }: Services, { namedHome, warn }: Caller): void {
  if (namedHome || !checkoutAround(home.path)) return;
  warn('`git clean -x` would delete your worker settings and logs in .supercode');
}

export const dispatching: Handler<'dispatching'> = (services, caller, { state }) => {
  const { dispatcher } = services;
  const { records } = dispatcher;
  const { slug } = boardOf(services, caller);
  if (state === 'off') records.save(records.switches.put(slug, null));
  if (state === 'on') {
    if (records.switches.get(slug) === undefined) warnOfCleaning(services, caller);
    records.save(records.switches.put(slug, true), records.home.put('draining', null));
    warnOfNoWorkers(services, caller);
    warnOfPulling(services, boardOf(services, caller), caller);
  }
  if (state) dispatcher.request();
  return dispatchState(services, slug);
};

export const drain: Handler<'drain'> = async (services, caller, { wait }) => {
  const { records } = services.dispatcher;
  records.save(records.home.put('draining', 'yes'));
  services.dispatcher.request();
  while (wait && services.dispatcher.underWay.length > 0 && records.home.get('draining')) {
    const runs = services.dispatcher.underWay.map(({ worker, card }) => `${worker} on ${card}`);
    caller.progress(`Waiting for ${counted(runs.length, 'run')}: ${runs.join(', ')}`);
    await awaitSignal(services, caller, services.dispatcher.changed);
  }
  return dispatchState(services, services.boards.slugFor(caller.board));
};

/** What a round does, or would do, with the cards of one board. */
function cardOrders(orders: readonly Order[], { slug }: HeldBoard): (Start | Skip | Late)[] {
  return orders
    .filter((order) => order.kind === 'start' || order.kind === 'skip' || order.kind === 'late')
    .filter((order) => order.board === slug);
}

/** How a start would go, as far as that is known without making the workspace. */
function predictStart({ home, dispatcher }: Services, board: HeldBoard, start: Start): Started {
  const { records, settings } = dispatcher;
  const name = workspaceNameOf(records, board, settings, start.card, start.worker);
  const config = workspaceConfigOf(home, board, dispatcher.settings);
  const reason = checkWorkspace(requestFor(dispatcher.records, board, start.card, name), config);
  return reason === null ? { workspace: name } : { reason };
}

export const dispatch: Handler<'dispatch'> = async (services, caller, { dry_run: isDry }) => {
  const { dispatcher } = services;
  const board = boardOf(services, caller);
  warnOfNoWorkers(services, caller);
  const round = isDry ? null : await dispatcher.runOnce(board.slug);
  const orders = round?.orders ?? (await dispatcher.preview(board.slug));
  const answer: Results['dispatch'] = { spawned: [], skipped: [], filled: 0, dry_run: !round };
  for (const order of orders) {
    if (order.kind === 'fill' && order.board === board.slug) answer.filled += order.count;
  }
  for (const order of cardOrders(orders, board)) {
    const { id } = order.card;
    if (order.kind !== 'start') {
      answer.skipped.push({ task_id: id, reason: order.reason });
      continue;
    }
    const started = round ? await round.starts.get(order) : predictStart(services, board, order);
    if (!started) throw new OwnerLeaving();
    const assignee = order.worker.name;
    const pool = order.agent === undefined ? order.worker.pool : null;
    if ('reason' in started) answer.skipped.push({ task_id: id, ...started });
    else answer.spawned.push({ task_id: id, assignee, ...started, ...(pool && { pool }) });
  }
  return answer;
};

const MOST_REASONS = 50;
const NOTHING = 'Nothing has to change.';

function runObstacle({ dispatcher }: Services, view: View, card: Card): Obstacle | null {
  const { board } = view;
  const run = board.runs.openOn(card.id);
  const attempt = dispatcher.records.attemptOf(run?.id);
  const wait = attempt && dispatcher.processes.waitOf(attempt);
  if (wait) return wait;
  if (attempt?.awaitedLane) {
    const { worker, awaitedLane: lane } = attempt;
    const reason = `${worker} has finished, and it waits for room in ${lane}, which is at its limit`;
    return { reason, fix: `Move a card out of ${lane}, and it follows.` };
  }
  if (attempt && dispatcher.underWay.every(({ key }) => key !== attempt.key)) {
    const reason = `${attempt.worker} has ended, and its outcome waits until the board can be trusted`;
    return { reason, fix: 'Run `check`.' };
  }
  if (attempt?.wait && attempt.isWaiting) {
    const at = retryAt(attempt.wait, dispatcher.settings.retry_after, Date.now());
    const fix = `It is tried again in ${inSeconds(Math.max(at, Date.now()), Date.now())}; \`log ${card.id}\` has the output.`;
    return {
      reason: `the land command has said "not yet" ${counted(attempt.wait.count, 'time')}`,
      fix,
    };
  }
  if (attempt) {
    const runner = run && dispatcher.host.workers.placeOf(board.slug, run).runner;
    const where = runner ? ` on runner ${runner}` : '';
    const doing = {
      implement: `${attempt.worker} is running it${where}`,
      review: `${attempt.worker} is reviewing it${where}`,
      land: 'its work is being landed',
    };
    return { reason: doing[attempt.role], fix: `\`log ${card.id} --follow\` shows the output.` };
  }
  const pull = card.status === 'review' && !isWaiting(card) ? livePullOf(card) : null;
  if (pull && !new Dispatchers(view).willReview(card)) return explainPull(card, pull);
  if (isLanding(card)) {
    const fix = `Its owner must be running; \`complete ${card.id} --force\` drops the landing.`;
    return { reason: `it is approved, and waits for ${offerOf(card)?.machine} to land it`, fix };
  }
  if (card.status !== 'running' || (awaitsRun(view, card) && !isWaiting(card))) return null;
  if (!run && valueOf(card, 'claimedBy') !== null) {
    const fix = `Only if that home is gone for good, run \`reclaim ${card.id}\`.`;
    return { reason: 'a worker of another home has claimed it', fix };
  }
  const reason = run ? `${run.actor} has claimed it` : 'it is running with no run in this home';
  return { reason, fix: `If nobody is working on it, run \`reclaim ${card.id}\`.` };
}

/** A clone that runs no workers itself knows only whose turn it is. */
function otherHomeObstacle({ dispatcher }: Services, view: View, card: Card): Obstacle | null {
  if (Object.keys(dispatcher.settings.workers).length > 0) return null;
  const machine = new Dispatchers(view).awaitedBy(card);
  if (machine === undefined) return null;
  const fix = isSameName(machine, machineOf(dispatcher.settings))
    ? `That is this machine, but this home has no workers. Run \`why ${card.id}\` in the clone that has them, or put them in dispatch.yaml here.`
    : `\`attention\` shows what is known here; \`why ${card.id}\` on ${machine} has the rest.`;
  return { reason: `it waits for the dispatcher on ${machine}`, fix };
}

function stateObstacle(view: View, card: Card): Obstacle {
  const asSubtask = {
    reason: `it is a subtask of ${card.subtaskOf}`,
    fix: 'It is done with that card.',
  };
  return holdOnRun(view, card) ?? asSubtask;
}

/** What its time fields and its milestone's history add to the reason. */
function remarksOn(
  { cards, runs }: HeldBoard,
  card: Card,
  now: number,
  isAwaited: boolean,
): string[] {
  const startBy = pendingStartBy(card, ({ id }) => runs.of(id));
  const every = isOpen(card) && periodOf(card) && valueOf(card, 'every');
  const hasPassed = startBy && lateFrom(startBy) <= now;
  const pull = isOpen(card) && card.status !== 'review' ? livePullOf(card) : null;
  return [
    pull && explainPull(card, pull).reason,
    hasLapsed(card, cards) && 'its review has lapsed, since a member was added or reopened',
    startBy && !hasPassed && `it ${startBy.isFirm ? 'must' : 'should'} start by ${startBy.time}`,
    hasPassed && !startBy.isFirm && `it is late, and should have started by ${startBy.time}`,
    every && `it recurs every ${every}${isAwaited ? ', so it is never done' : ''}`,
  ].flatMap((remark) => remark || []);
}

/** The rules and limits that its next move would meet, but for those that `reason` has named. */
function stopsAhead(view: View, card: Card, asker: string, reason: string): string[] {
  if (isLanding(card)) return [];
  return refusalsAhead(view, card, view.runOn(card)?.actor ?? asker)
    .filter(({ say = '' }) => !reason.includes(say.replace(/\.$/, '')))
    .map((refusal) => asHold(card, refusal).reason);
}

function roundObstacle(services: Services, board: HeldBoard, order: Start | Skip | Late): Obstacle {
  const whileOff = !services.dispatcher.records.switches.get(board.slug) && {
    reason: `dispatching is off for board ${board.slug}`,
    fix: 'Run `dispatching on`, or `dispatch` for one round.',
  };
  // A hold passes by itself, and the card would still not start.
  if (order.kind !== 'start') return (order.reason === holdOn(board) && whileOff) || order;
  const predicted = predictStart(services, board, order);
  if ('reason' in predicted) return { ...predicted, fix: 'Change its Workspace or Branch.' };
  return whileOff || { reason: `${order.worker.name} is about to start on it`, fix: NOTHING };
}

/** Explains why a card is not running, and then each of its blockers, down to the root cause. */
export const why: Handler<'why'> = async (services, caller, { id }) => {
  const asker = await caller.actor();
  const roster = await services.roster();
  if (roster && !roster.hasList) await roster.catchUp();
  const orders = await services.dispatcher.preview(boardOf(services, caller).slug);
  const board = boardOf(services, caller);
  const view = viewOf(services, board);
  const { cards, now } = view;
  const asked = findCard(view, id);
  const planned = new Map(cardOrders(orders, board).map((order) => [order.card.id, order]));
  const reasons: Results['why']['reasons'] = [];
  const seen = new Set<string>();
  const explain = (name: string, depth: number): void => {
    if (seen.has(name) || seen.size === MOST_REASONS) return;
    seen.add(name);
    const card = cards.resolve(name);
    const order = planned.get(name);
    const obstacle =
      card &&
      (runObstacle(services, view, card) ??
        otherHomeObstacle(services, view, card) ??
        (order ? roundObstacle(services, board, order) : stateObstacle(view, card)));
    const { reason, fix } = obstacle
      ? withPool(services, roster, { board, card, order }, obstacle)
      : { reason: 'it names no single card', fix: 'Correct or remove that blocker.' };
    const stops = card && order?.kind !== 'start' ? stopsAhead(view, card, asker, reason) : [];
    const remarks = card ? remarksOn(board, card, now, depth > 0) : [];
    // The reason of a pause may quote a remark, as it does a pull request's state at `review_limit`.
    const news = remarks.filter((remark) => !reason.includes(remark));
    const whole = [reason, ...stops, ...news].join('; ');
    reasons.push({ task_id: name, title: card?.title ?? null, depth, reason: whole, fix });
    if (!card || ['running', 'done', 'archived'].includes(statusOf(card, cards, now))) return;
    const members = cards.membersOf(card).open.map((member) => member.id);
    for (const awaited of [...heldUpBy(card, cards), ...members]) explain(awaited, depth + 1);
  };
  explain(asked.id, 0);
  return { id: asked.id, status: statusOf(asked, cards, now), reasons };
};
