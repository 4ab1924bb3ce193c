import type {
  DISPATCH_VERBS,
  DispatchingJson,
  FindingJson,
  RunnerJson,
} from '../contract/dispatch-verbs.js';
import { inert, inertLine } from '../contract/printing.js';
import { readableOutput } from '../model/terminal-text.js';
import { counted } from '../model/text.js';
import { type Cell, type Renderers, type Style, localTime } from './style.js';

function renderDispatching(state: DispatchingJson, style: Style): string[] {
  const { board, dispatching, draining, running, notify_error: error } = state;
  const rows = running.map((each) => [each.board, each.task_id, each.worker, each.role]);
  return [
    ...(dispatching && draining
      ? []
      : [`Dispatching is ${dispatching ? 'on' : 'off'} for board ${board}`]),
    ...(draining ? ['The home is draining: nothing starts until `dispatching on`'] : []),
    ...(rows.length > 0
      ? [`${counted(rows.length, 'run')} under way:`, ...style.table(rows, '  ')]
      : []),
    ...(error === null ? [] : [inertLine(error)]),
  ];
}

export function renderFindings(
  findings: readonly FindingJson[],
  style: Style,
  indent: string = '',
): string[] {
  const hasSeveralBoards = findings.some(({ board }) => board !== null && board !== 'default');
  const rows = findings.map(({ kind, board, message, since, cleared_at: clearedAt }): Cell[] => [
    [localTime(since), 'dim'],
    [kind, clearedAt === null ? 'yellow' : 'dim'],
    hasSeveralBoards ? (board ?? '') : '',
    clearedAt === null ? message : [`cleared ${localTime(clearedAt)}: ${message}`, 'dim'],
  ]);
  return style.table(rows, indent);
}

function runnerRow(runner: RunnerJson): Cell[] {
  const { name, pool, state, load, max_parallel: most, last_contact: contact } = runner;
  const ago = Math.max(0, Math.floor(Date.now() / 1000) - contact);
  return [
    name,
    `pool ${pool}`,
    [state, state === 'up' ? null : 'yellow'],
    `${load} of ${most} running`,
    [`last contact ${ago} s ago`, 'dim'],
  ];
}

export const DISPATCH_RENDERERS: Renderers<keyof typeof DISPATCH_VERBS> = {
  dispatching: renderDispatching,
  drain: renderDispatching,
  dispatch: (round) => {
    const { spawned, skipped, filled, dry_run: isDry } = round;
    const lines = [
      ...(filled > 0 ? [`${isDry ? 'Would add' : 'Added'} ${counted(filled, 'filler card')}`] : []),
      ...spawned.map((s) =>
        s.pool
          ? `${isDry ? 'Would queue' : 'Queued'} ${s.assignee} on ${s.task_id} for pool ${s.pool}`
          : `${isDry ? 'Would start' : 'Started'} ${s.assignee} on ${s.task_id} in ${s.workspace}`,
      ),
      ...skipped.map(({ task_id: id, reason }) => `Skipped ${id}: ${reason}`),
    ];
    return lines.length > 0 ? lines.map(inertLine) : ['No card is ready'];
  },
  why: ({ reasons }, style) =>
    reasons.flatMap(({ task_id: id, title, depth, reason, fix }, at) => {
      const indent = '  '.repeat(depth);
      const line = indent + inertLine(`${id}${title === null ? '' : ` (${title})`}: ${reason}`);
      const isRoot = (reasons[at + 1]?.depth ?? 0) <= depth;
      return isRoot ? [line, `${indent}  ${style.paint('dim', inertLine(fix))}`] : [line];
    }),
  findings: (all, style) => (all.length > 0 ? renderFindings(all, style) : ['No findings']),
  runners: (all, style) => (all.length > 0 ? style.table(all.map(runnerRow)) : ['No runners']),
  log: ({ log }) => (log === '' ? [] : [inert(readableOutput(log)).replace(/\n$/, '')]),
  gc: ({ logs, removed, kept, branches }) => [
    `Removed ${counted(logs, 'log')} and ${counted(removed.length, 'workspace')}`,
    ...kept.map(({ path, reason }) => inertLine(`Kept ${path}: ${reason}`)),
    ...branches.removed.map(({ branch }) => inertLine(`Removed the pushed branch ${branch}`)),
    ...branches.kept.map(({ branch, reason }) =>
      inertLine(`Kept the pushed branch ${branch}: ${reason}`),
    ),
  ],
};
