// Turns an answer into what is printed: text for a person, or JSON for a script.
// A stream is printed one part at a time, each with the cursor from which the next call goes on.
import { type Output, inert, inertLine, jsonLine } from '../contract/printing.js';
import type { ProblemJson, StatsJson } from '../contract/reading-verbs.js';
import type { CardJson } from '../contract/results.js';
import {
  type Parsed,
  type Results,
  type VerbName,
  type VerbsWith,
  specOf,
} from '../contract/verbs.js';
import { describeLocation } from '../model/problems.js';
import { renderAttention } from './render-attention.js';
import { renderRuns, renderShow } from './render-cards.js';
import { renderListing } from './render-columns.js';
import { renderDiff } from './render-diff.js';
import { COST_RENDERERS } from './render-cost.js';
import { DISPATCH_RENDERERS } from './render-dispatch.js';
import { renderDoctor } from './render-doctor.js';
import { renderForge } from './render-forge.js';
import { HISTORY_RENDERERS } from './render-history.js';
import { HOME_RENDERERS, countsLine } from './render-home.js';
import { INTERCHANGE_RENDERERS } from './render-interchange.js';
import { renderLanes } from './render-lanes.js';
import { renderList } from './render-list.js';
import { MAIL_RENDERERS } from './render-mail.js';
import { QUERY_RENDERERS } from './render-queries.js';
import { renderUpdate } from './render-update.js';
import { LANE_RENDERERS } from './render-workflow.js';
import { renderWritten } from './render-written.js';
import type { Renderers, Style } from './style.js';
import { clipped } from './widths.js';

function renderProblems(problems: readonly ProblemJson[]): string[] {
  const lines = problems.map((problem) => {
    const mark = problem.severity === 'warning' ? 'warning: ' : '';
    return inertLine(`${describeLocation(problem)}: ${mark}${problem.message}`);
  });
  return lines.length > 0 ? lines : ['No problems'];
}

function renderStats(stats: StatsJson, style: Style): string[] {
  const age = stats.oldest_ready_age_seconds;
  return style.table([
    ['all', countsLine(stats.by_status) || 'no cards'],
    ...Object.entries(stats.by_assignee).map(([name, counts]) => [name, countsLine(counts)]),
    ...(age === null ? [] : [['oldest ready', `${Math.round(age / 60)} min`]]),
  ]);
}

/** A verb that answers with cards needs no renderer: its declaration has the word to print. */
const RENDERERS: Renderers<VerbName> = {
  ...COST_RENDERERS,
  ...DISPATCH_RENDERERS,
  ...HISTORY_RENDERERS,
  ...HOME_RENDERERS,
  ...INTERCHANGE_RENDERERS,
  ...LANE_RENDERERS,
  ...MAIL_RENDERERS,
  ...QUERY_RENDERERS,
  diff: renderDiff,
  doctor: renderDoctor,
  forge: renderForge,
  attention: renderAttention,
  update: renderUpdate,
  board: (lanes, style, input) => renderLanes(lanes, style, input.group_by),
  search: (cards, style) =>
    cards.length > 0 ? renderList(cards, style) : ['No card has those words'],
  graph: ({ mermaid }) => [inert(mermaid).trimEnd()],
  list: renderListing,
  show: renderShow,
  runs: (runs, style) => (runs.length > 0 ? renderRuns(runs, style) : ['No runs']),
  context: ({ context }) => [inert(context).trimEnd()],
  stats: renderStats,
  check: renderProblems,
  ui: () => [],
  mcp: () => [],
  runner: ({ key_file: path }) => [
    inertLine(`Wrote a new key to ${path}. Give the owner and each runner a copy.`),
  ],
  attend: () => [],
  instructions: ({ instructions }) => [instructions.trimEnd()],
  completion: ({ lines }) => lines.map(inert),
};

const [HOME, CLEAR_LINE, CLEAR_BELOW, CLEAR_SCREEN] = ['H', 'K', 'J', '2J'].map(
  (code) => `\x1b[${code}`,
);

/** A call of a verb, with its answer. */
export interface Completed<Name extends VerbName = VerbName> {
  readonly name: Name;
  readonly input: Parsed<Name>;
  readonly value: Results[Name];
  readonly warnings: readonly string[];
  readonly json: boolean;
  readonly style: Style;
}

type Printout = Omit<Output, 'code'>;

export function warningLines(warnings: readonly string[]): string {
  return warnings.map((warning) => `warning: ${inertLine(warning)}\n`).join('');
}

function printPlain({ name, input, value, warnings, json, style }: Completed): Printout {
  const stderr = warningLines(warnings);
  if (json) return { stdout: jsonLine(value), stderr };
  const { action } = specOf(name).answer;
  const lines =
    action === undefined
      ? RENDERERS[name as keyof typeof RENDERERS](value as never, style, input as never)
      : renderWritten({ name, action, input }, value as CardJson);
  // Adding the last line end afterwards would copy a long text once more.
  const stdout = lines.concat('').join('\n');
  const usesPager = specOf(name).usesPager && style.terminal.rows !== undefined;
  return { stdout, stderr, ...(usesPager && { usesPager }) };
}

function printLog(call: Completed<'log'>): Printout {
  const { log, next } = call.value;
  const { stdout, stderr } = printPlain(call);
  // A page can end in the middle of a line.
  const isCut = !call.json && next !== null && !log.endsWith('\n');
  return { stdout: isCut ? stdout.slice(0, -1) : stdout, stderr, resume: next ?? undefined };
}

function printFrames(call: Completed<'events' | 'watch'>, asJson: boolean): Printout {
  const { value, input, warnings } = call;
  const last = value.at(-1);
  const resume = last && 'cursor' in last && !input.once ? last.cursor : undefined;
  if (!asJson) return { ...printPlain(call), resume };
  return {
    stdout: value.map((frame) => jsonLine(frame)).join(''),
    stderr: warningLines(warnings),
    resume,
  };
}

/** On a terminal each drawing replaces the last; in a pipe, each change adds one. */
function printLanes(call: Completed<'board'>): Printout {
  const { value, input, json, style, warnings } = call;
  if (!input.watch) return printPlain(call);
  const resume = value.cursor;
  const { rows, columns } = style.terminal;
  if (json || rows === undefined) {
    if (resume === input.after) return { stdout: '', stderr: '', resume };
    const { stdout, stderr } = printPlain(call);
    return { stdout: json ? stdout : `${stdout}\n`, stderr, resume };
  }
  const notes = warnings.map((each) =>
    style.paint('yellow', clipped(inertLine(`warning: ${each}`), columns ?? 80)),
  );
  const lines = [
    ...notes,
    ...renderLanes(value, style, input.group_by, Math.max(1, rows - 1 - notes.length)),
  ];
  const drawing = lines.map((line) => `${CLEAR_LINE}${line}\n`).join('');
  const opening = input.after === undefined ? CLEAR_SCREEN : '';
  return { stdout: `${opening}${HOME}${drawing}${CLEAR_BELOW}`, stderr: '', resume };
}

const STREAMS: {
  [Name in VerbsWith<{ answer: { kind: 'stream' } }>]: (call: Completed<Name>) => Printout;
} = {
  log: printLog,
  board: printLanes,
  events: (call) => printFrames(call, true),
  watch: (call) => printFrames(call, call.json),
};

export function printAnswer(call: Completed): Printout {
  const isStream = specOf(call.name).answer.kind === 'stream';
  return isStream ? STREAMS[call.name as keyof typeof STREAMS](call as never) : printPlain(call);
}
