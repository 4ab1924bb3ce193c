import type {
  BoardStatusJson,
  HOME_VERBS,
  InitJson,
  PlaceJson,
  PublishJson,
  RemovalJson,
} from '../contract/home-verbs.js';
import { inertLine } from '../contract/printing.js';
import { describeProblem } from '../model/problems.js';
import { counted, excerpt } from '../model/text.js';
import { COMMAND } from './arguments.js';
import { renderFindings } from './render-dispatch.js';
import { type Renderers, type Style, localTime } from './style.js';

const MOST_FINDINGS = 10;
const MOST_LEFT_OUT = 20;

export function countsLine(counts: Readonly<Record<string, number | undefined>>): string {
  return Object.entries(counts)
    .map(([status, count]) => `${count} ${status}`)
    .join(', ');
}

function placeLines(kind: string, { name, status, cards, examples }: PlaceJson): string[] {
  const title =
    name === ''
      ? 'In no lane or group'
      : `${kind} "${excerpt(name, 100)}"${status ? ` (${status})` : ''}`;
  const more = cards > examples.length ? [`  and ${cards - examples.length} more`] : [];
  const shown = examples.map((card) => `  ${card.status.padEnd(9)} ${excerpt(card.title, 80)}`);
  return [`${title}: ${counted(cards, 'card')}`, ...shown, ...more];
}

function leftOutLines({ unplaced, unread, prose, dry_run: isDryRun }: InitJson): string[] {
  const problems = [...unplaced, ...unread, ...(isDryRun ? prose : [])].toSorted(
    (a, b) => (a.line ?? 0) - (b.line ?? 0),
  );
  const shown = isDryRun ? problems : problems.slice(0, MOST_LEFT_OUT);
  const rest = problems.length - shown.length;
  return [
    ...shown.map((problem) => describeProblem(problem)),
    ...(rest > 0 ? [`And ${rest} more, which \`check\` lists`] : []),
    ...(!isDryRun && prose.length > 0
      ? [
          `It has ${counted(prose.length, 'list')} of prose; \`init --dry-run\` shows how each part is read`,
        ]
      : []),
  ];
}

function renderPreview(board: InitJson): string[] {
  const form = board.layout ? `in the ${board.layout} layout` : `as a ${board.backing} board`;
  const counts = board.cards > 0 ? `: ${countsLine(board.by_status)}` : '';
  const lines = [
    `${board.path} would be read ${form}${board.layout ? `, with ${counted(board.cards, 'card')}${counts}` : ''}`,
    ...board.lanes.flatMap((lane) => placeLines('Lane', lane)),
    ...board.groups.flatMap((group) => placeLines('Group', group)),
    ...leftOutLines(board),
    'Nothing was written',
  ];
  return lines.map((line) => inertLine(line));
}

function renderInit(board: InitJson): string[] {
  if (board.dry_run) return renderPreview(board);
  const changes = [
    board.changed.length > 0 && `changed ${board.changed.join(', ')}`,
    board.started && 'nothing was there, so it starts again empty',
  ].filter(Boolean);
  const place = `${board.path} (${board.layout ? `${board.layout} layout` : board.backing})`;
  const lines = [
    board.created
      ? `Board ${board.slug} is in ${place}`
      : `Board ${board.slug} was there already, in ${place}; ${changes.join('; ') || 'nothing changed'}`,
    board.cards > 0 && `It has ${counted(board.cards, 'card')}: ${countsLine(board.by_status)}`,
    ...leftOutLines(board),
    board.commit &&
      `Changes are committed on branch ${board.branch}, and pushed if there is a remote`,
    board.cards === 0 &&
      `Add a card ${board.layout ? 'by editing that file, or ' : ''}with: ${COMMAND} create "My first card"`,
  ];
  return lines.flatMap((line) => (line ? [inertLine(line)] : []));
}

function asideLines({ set_aside: paths }: RemovalJson): string[] {
  return paths.map((path) => inertLine(`Set aside: ${path}`));
}

function publishLine({ state, unpushed, since, error }: PublishJson): string {
  const dated = since === null ? state : `${state} since ${localTime(since)}`;
  const parts = [
    state === 'unknown' ? 'not checked yet (`sync` checks now)' : dated,
    unpushed && `${counted(unpushed, 'commit')} to push`,
    error,
  ];
  return parts.filter(Boolean).join('; ');
}

function renderBoard(board: BoardStatusJson, style: Style): string[] {
  const about = [
    board.backing,
    board.cards !== null && counted(board.cards, 'card'),
    board.problems && `${counted(board.problems, 'problem')} (run \`check\`)`,
    board.generation > 0 && `generation ${board.generation}, ${counted(board.loads, 'load')}`,
  ];
  const rows = [
    ...board.sources.map(({ trust, path, reason }) => [
      trust,
      reason ? `${path}: ${reason}` : path,
    ]),
    ...(board.publish ? [['git', publishLine(board.publish)]] : []),
    ...(board.save_risk ? [['risk', board.save_risk]] : []),
    ...(board.error === null ? [] : [['error', board.error]]),
  ];
  return [`Board ${board.slug}: ${about.filter(Boolean).join(', ')}`, ...style.table(rows, '  ')];
}

export const HOME_RENDERERS: Renderers<keyof typeof HOME_VERBS> = {
  init: renderInit,
  boards: (answer, style) => {
    if ('created' in answer) return renderInit(answer);
    if ('set_aside' in answer) return [`Removed board ${answer.slug}`, ...asideLines(answer)];
    const rows = [answer]
      .flat()
      .map((board) => [
        board.current ? '*' : '',
        board.slug,
        board.backing ?? '',
        board.cards === null ? '' : counted(board.cards, 'card'),
        board.error ?? board.path ?? '',
      ]);
    return rows.length > 0
      ? style.table(rows)
      : [`There is no board; \`${COMMAND} init\` makes one`];
  },
  convert: (done) => {
    const line = `Board ${done.slug} is now a ${done.backing} board of ${counted(done.cards, 'card')}, in ${done.path}`;
    return [inertLine(line), ...asideLines(done)];
  },
  sync: ({ error }) => [inertLine(error === null ? 'Published' : `Published; ${error}`)],
  status: ({ owner, caller, boards, findings }, style) => [
    owner
      ? `Owner: process ${owner.pid}, version ${owner.version}, epoch ${owner.epoch}`
      : 'No owner is running; the next call starts one',
    ...(boards.length > 0 ? [] : [`There is no board here; \`${COMMAND} init\` makes one`]),
    ...boards.flatMap((board) => renderBoard(board, style)),
    ...(findings.length > 0 ? [`${counted(findings.length, 'finding')}:`] : []),
    ...renderFindings(findings.slice(0, MOST_FINDINGS), style, '  '),
    ...(findings.length > MOST_FINDINGS ? ['  `findings` lists the rest'] : []),
    // Last, so that the other lines stay where the first release has them.
    caller === 'native'
      ? 'Caller: native'
      : 'Caller: Node; `build-caller` builds a faster one with a C compiler',
  ],
  'merge-driver': ({ installed }) =>
    installed.map((pattern) => inertLine(`Git now merges ${pattern} as a board`)),
  'build-caller': ({ path }) => [inertLine(`Built the native caller, ${path}`)],
  serve: () => [],
  stop: ({ pid }) => [pid === null ? 'No owner was running' : `Stopped the owner, process ${pid}`],
};
