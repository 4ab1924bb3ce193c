// The board's lanes side by side, fitted to the terminal.
import { inertLine } from '../contract/printing.js';
import type { LaneJson, LanesJson, NextJson, TileJson } from '../contract/reading-verbs.js';
import type { Stage } from '../model/status.js';
import { dueMark } from './render-cards.js';
import { groupTitle } from './render-columns.js';
import { type Color, STATUS_COLORS, type Style, localTime } from './style.js';
import { clipped, widthOf, wrapped } from './widths.js';

const WIDTH_IN_A_PIPE = 120;
/** If lanes would be narrower than this, the empty ones are hidden. */
const ROOMY_LANE = 23;
const NARROWEST_LANE = 17;
const WIDEST_LANE = 48;
const GAP = 2;
/** A band is one row of lanes. Its least height fits a heading, a rule and a count of cards. */
const LOWEST_BAND = 3;

const STAGE_COLORS: Readonly<Record<Stage, Color | null>> = {
  ...STATUS_COLORS,
  todo: 'cyan',
  paused: 'red',
  cancelled: 'dim',
};

/** One line of a lane. `bar` is the colour of the bar at its left, if it has one. */
interface Row {
  readonly text: string;
  readonly color?: Color | null;
  readonly bar?: Color | null;
}

function age(since: number): string {
  const minutes = Math.max(0, Math.floor((Date.now() / 1000 - since) / 60));
  if (minutes < 120) return `${minutes}m`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`;
}

function marksOf(card: TileJson, next: NextJson | null): [string, Color][] {
  const { run, paused, held_by: heldBy, members, status } = card;
  const runner = card.runner ?? (status === 'running' ? (card.assignee ?? 'running') : null);
  const marks: [string | false | null, Color][] = [
    [next?.id === card.id && `next${next.reason === null ? '' : `: ${next.reason}`}`, 'green'],
    [runner !== null && `» ${runner}${run ? `, ${age(run.started_at)}` : ''}`, 'yellow'],
    [status === 'blocked' && paused && `paused${paused.reason ? `: ${paused.reason}` : ''}`, 'red'],
    [status === 'blocked' && card.waiting_on !== null && `waiting on ${card.waiting_on}`, 'red'],
    [heldBy.length > 0 && `blocked by ${heldBy.map(({ id }) => id).join(', ')}`, 'red'],
    [status === 'scheduled' && `from ${localTime(card.not_before ?? 0)}`, 'blue'],
    [card.pr_state !== null && status !== 'done' && `PR: ${card.pr_state}`, 'magenta'],
    dueMark(card) ?? [null, 'red'],
    [members && `milestone ${members.closed}/${members.total}`, 'magenta'],
  ];
  return marks.filter((mark): mark is [string, Color] => typeof mark[0] === 'string');
}

function tile(card: TileJson, width: number, next: NextJson | null): Row[] {
  const { progress, priority, assignee, status } = card;
  const isShownRunning = assignee === card.runner || (status === 'running' && card.runner === null);
  const facts = [
    card.id,
    progress.total > 0 && `[${progress.done}/${progress.total}]`,
    priority !== 0 && `p${priority}`,
    assignee !== null && !isShownRunning && `@${assignee}`,
    ...card.labels.map((label) => `#${label}`),
  ];
  const rows = (text: string, most: number, color: Color | null): Row[] =>
    wrapped(inertLine(text), width - 2, most).map((line) => ({
      text: line,
      color,
      bar: STATUS_COLORS[status] ?? 'dim',
    }));
  return [
    ...rows(card.title, width < ROOMY_LANE ? 3 : 2, null),
    ...rows(facts.filter(Boolean).join(' '), 2, 'dim'),
    ...marksOf(card, next).flatMap(([text, color]) => rows(text, 2, color)),
  ];
}

function column(
  { name, stage, limit, total, cards }: LaneJson,
  width: number,
  height: number,
  next: NextJson | null,
): Row[] {
  const count = ` ${total.toLocaleString('en-US')}${limit === null ? '' : `/${limit}`}`;
  const rows: Row[] = [
    { text: clipped(inertLine(name), width - count.length) + count, color: 'bold' },
    { text: '─'.repeat(width), color: STAGE_COLORS[stage] },
  ];
  let shown = 0;
  for (const card of cards) {
    const own = [...(shown > 0 ? [{ text: '' }] : []), ...tile(card, width, next)];
    if (rows.length + own.length + Number(shown + 1 < total) > height) break;
    rows.push(...own);
    shown += 1;
  }
  const rest = clipped(`… ${(total - shown).toLocaleString('en-US')} more`, width);
  return shown < total ? [...rows, { text: rest, color: 'dim' }] : rows;
}

function band(columns: readonly Row[][], width: number, style: Style): string[] {
  const draw = ({ text, color = null, bar }: Row = { text: '' }): string => {
    const lead = bar === undefined ? '' : `${style.paint(bar, '│')} `;
    const room = width + GAP - widthOf(text) - (lead ? 2 : 0);
    return lead + style.paint(color, text) + ' '.repeat(Math.max(0, room));
  };
  const length = Math.max(...columns.map((rows) => rows.length));
  return Array.from({ length }, (_, at) =>
    columns
      .map((rows) => draw(rows[at]))
      .join('')
      .trimEnd(),
  );
}

/** Lanes that do not fit go into further bands below, once the empty ones are hidden. Each swimlane has its own. */
export function renderLanes(
  { lanes, next, swimlanes }: LanesJson,
  style: Style,
  groupBy: string | undefined,
  height: number = Infinity,
): string[] {
  const columns = Math.max(style.terminal.columns ?? WIDTH_IN_A_PIPE, 8);
  const fitting = (width: number): number => Math.floor((columns + GAP) / (width + GAP));
  const most = Math.max(1, fitting(NARROWEST_LANE));
  const shown =
    lanes.length <= fitting(ROOMY_LANE) ? lanes : lanes.filter(({ total }) => total > 0);
  if (shown.length === 0) return [clipped('No cards', columns)];
  const empty = lanes.filter((lane) => !shown.includes(lane)).map(({ name }) => name);
  const rows = swimlanes ?? [{ name: null, total: 0, lanes }];
  const isNextListed = rows.some((row) =>
    row.lanes.some(({ cards }) => cards.some(({ id }) => id === next?.id)),
  );
  const notes = [
    ...(empty.length > 0 ? [`Empty: ${empty.join(', ')}`] : []),
    ...(next && !isNextListed ? [`Next: ${next.id} ${next.title}`] : []),
  ].map((note) => style.paint('dim', clipped(inertLine(note), columns)));
  const footer = notes.length > 0 ? ['', ...notes] : [];
  const bands = Math.ceil(shown.length / most);
  const across = Math.ceil(shown.length / bands);
  const width = Math.min(Math.floor((columns + GAP) / across) - GAP, WIDEST_LANE);
  const titles = swimlanes?.length ?? 0;
  const room = Math.floor((height - footer.length - titles + 1) / (bands * rows.length)) - 1;
  const drawn = rows.flatMap(({ name, total, lanes: all }) => {
    const own = all.filter((_, at) => shown.some((lane) => lane === lanes[at]));
    const title = clipped(inertLine(groupTitle(name, groupBy ?? '', total)), columns);
    return Array.from({ length: bands }, (_, at) => {
      const some = own.slice(at * across, (at + 1) * across);
      const cells = some.map((lane) => column(lane, width, Math.max(room, LOWEST_BAND), next));
      const head = swimlanes && at === 0 ? [style.paint('bold', title)] : [];
      return ['', ...head, ...band(cells, width, style)];
    }).flat();
  });
  return [...drawn.slice(1), ...footer].slice(0, height);
}
