import { inert, inertLine } from '../contract/printing.js';
import type { BranchJson, RunJson, ShowJson } from '../contract/reading-verbs.js';
import type { CardJson } from '../contract/results.js';
import { amountText } from '../model/cost.js';
import { FIELDS } from '../model/fields.js';
import { LANE_KEY } from '../model/lanes.js';
import { describeLocation } from '../model/problems.js';
import { shownFields } from '../model/shown-fields.js';
import { type Cell, type Color, STATUS_COLORS, type Style, indented, localTime } from './style.js';

type CardStatus = Pick<CardJson, 'status' | 'workflow_status'>;

/** `archived` alone would not tell a card that was done from one that was dropped. */
export function statusWord({ status, workflow_status: stored }: CardStatus): string {
  return stored === 'cancelled' ? stored : status;
}

export function statusCell(card: CardStatus): Cell {
  return [statusWord(card), STATUS_COLORS[card.status]];
}

/** Midnight is how a day with no time arrives. */
function dayOrTime(instant: number): string {
  return localTime(instant).replace(' 00:00', '');
}

const DUE_MARKS = { overdue: ['overdue', 'red'], soon: ['due soon', 'yellow'] } as const;

/** Null unless the card is overdue or due soon. */
export function dueMark({
  due,
  due_state: state,
}: Pick<CardJson, 'due' | 'due_state'>): [text: string, color: Color] | null {
  if (due === null || !state) return null;
  const [words, color] = DUE_MARKS[state];
  return [`${words}: ${dayOrTime(due)}`, color];
}

function dueCell({ due, due_state: state }: CardJson): Cell | null {
  if (due === null) return null;
  return state
    ? [`${dayOrTime(due)} (${DUE_MARKS[state][0]})`, DUE_MARKS[state][1]]
    : dayOrTime(due);
}

export function renderRuns(runs: readonly RunJson[], style: Style, indent: string = ''): string[] {
  const rows = runs.map((run) => [
    `#${run.id}`,
    localTime(run.started_at),
    run.profile ?? '',
    run.runner === null ? (run.pool ? `pool ${run.pool}` : run.machine) : `runner ${run.runner}`,
    run.outcome ?? (run.pool && run.runner === null ? 'waiting' : 'running'),
    run.cost === null ? '' : amountText(run.cost),
    run.claim_expires === null ? (run.summary ?? '') : `until ${localTime(run.claim_expires)}`,
  ]);
  return style.table(rows, indent).flatMap((row, at) => {
    const lines = runs[at]?.last_lines?.split('\n') ?? [];
    return [row, ...lines.map((line) => style.paint('dim', `${indent}    ${inertLine(line)}`))];
  });
}

function facts({ task: card, workspace, cost }: ShowJson): Cell[][] {
  const time = (instant: number | null): string | null =>
    instant === null ? null : localTime(instant);
  const joined = (separator: string, ...parts: (string | null | undefined)[]): string =>
    parts.filter(Boolean).join(separator);
  const known: Record<string, Cell | null> = {
    status: statusCell(card),
    lane: card.lane,
    group: Object.values(card.fields).includes(card.group ?? '') ? null : card.group,
    paused: card.paused && (joined(': ', card.paused.by, card.paused.reason) || 'yes'),
    'waiting on': card.waiting_on_all.join(', '),
    'subtask of': card.subtask_of,
    name: card.readable_id,
    assignee: card.assignee,
    priority: card.priority === 0 ? null : String(card.priority),
    labels: card.labels.join(', '),
    due: dueCell(card),
    'not before': time(card.not_before),
    workspace: joined(':', card.workspace_kind, card.workspace_path),
    'worked in': joined(' on ', workspace?.path, workspace?.branch),
    branch: card.branch_name,
    machine: card.machine,
    pr: joined(' at ', card.pr, card.pr_head),
    'pr state': card.pr_state,
    created: joined(' by ', time(card.created_at), card.created_by),
    started: time(card.started_at),
    completed: time(card.completed_at),
    cost: cost.total > 0 ? amountText(cost.total) : null,
  };
  const own = shownFields(card).filter(
    ([key, value]) => (key !== LANE_KEY || value !== card.lane) && key !== FIELDS.prState.key,
  );
  const all = [...Object.entries(known), ...own];
  all.push(['source', describeLocation(card.source)]);
  return all.flatMap(([key, value]): Cell[][] => (value ? [[[key, 'dim'], value]] : []));
}

function renderTree(branches: readonly BranchJson[], style: Style): string[] {
  // The tree is drawn bottom up. This says, by depth, whether another branch follows below.
  const goesOn: boolean[] = [];
  const lines = branches.toReversed().map(({ id, depth, card, is_cut: isCut }) => {
    const trunk = Array.from({ length: depth }, (_, at) => (goesOn[at] ? '│  ' : '   ')).join('');
    const lead = style.paint('dim', trunk + (goesOn[depth] ? '├─ ' : '└─ '));
    goesOn.length = depth;
    goesOn[depth] = true;
    const status = card
      ? style.paint(STATUS_COLORS[card.status], statusWord(card))
      : style.paint('red', 'unknown');
    const words = [inertLine(id), status, inertLine(card?.title ?? ''), isCut ? '…' : ''];
    return `  ${lead}${words.filter(Boolean).join('  ')}`;
  });
  return lines.toReversed();
}

export function renderShow(shown: ShowJson, style: Style): string[] {
  const { task } = shown;
  const section = (heading: string, lines: readonly string[]): string[] =>
    lines.length === 0 ? [] : ['', style.paint('bold', heading), ...lines];
  const linked = new Map(shown.linked.map((other) => [other.id, other]));
  const links = (ids: readonly string[]): string[] =>
    style.table(
      ids.map((id) => {
        const other = linked.get(id);
        return other ? [id, statusCell(other), other.title] : [id, ['unknown', 'red'], ''];
      }),
      '  ',
    );
  const criteria = task.acceptance.map(
    ({ text, done }, at) => `  ${at + 1}. [${done ? 'x' : ' '}] ${inertLine(text)}`,
  );
  const subtasks = shown.subtasks.map((s) => [
    s.key ?? '',
    statusCell(s),
    s.assignee ?? '',
    s.title,
  ]);
  const comments = shown.comments.flatMap(({ author, body, created_at: at }) => {
    const byline = [at === null ? '' : localTime(at), author ?? ''].join(' ').trim();
    return [`  ${style.paint('dim', inertLine(byline) || 'unsigned')}`, indented(body, '    ')];
  });
  return [
    `${inertLine(task.id)}  ${style.paint('bold', inertLine(task.title))}`,
    ...style.table(facts(shown), '  '),
    ...(task.body ? ['', inert(task.body)] : []),
    ...section('Acceptance', criteria),
    ...section('Subtasks', style.table(subtasks, '  ')),
    ...section('Members', links(shown.members)),
    ...section('Blocked by', renderTree(shown.tree.blockers, style)),
    ...section('Blocks', renderTree(shown.tree.dependents, style)),
    ...section('Result', task.result === null ? [] : [indented(task.result, '  ')]),
    ...section('Comments', comments),
    ...section('Runs', renderRuns(shown.runs, style, '  ')),
  ];
}
