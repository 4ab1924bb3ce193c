import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ProblemJson } from '../contract/results.js';
import type { HeldBoard } from '../held/held-board.js';
import { type Problem, describeLocation, findOddities } from '../model/problems.js';
import { counted } from '../model/text.js';
import type { View } from './context.js';

function unreadFiles({ home, board }: View): Problem[] {
  const folders = new Set([home.path, home.folderOf(board.slug)]);
  const paths = [...folders].map((folder) => join(folder, 'workflow.yaml')).filter(existsSync);
  const message = 'this supercode does not read workflow.yaml: its statuses and verbs are fixed';
  return paths.map((path) => ({
    code: 'unread_file',
    severity: 'warning',
    message,
    path,
    line: null,
  }));
}

export function presentProblems(problems: readonly Problem[]): ProblemJson[] {
  return problems
    .map(({ code, severity, message, path, line }) => ({ code, severity, message, path, line }))
    .toSorted((a, b) => a.path.localeCompare(b.path) || (a.line ?? 0) - (b.line ?? 0));
}

export function check(view: View): ProblemJson[] {
  const { board, cards } = view;
  const { backing } = board;
  const all = [...board.problems(), ...findOddities(cards, backing.locate), ...unreadFiles(view)];
  return presentProblems(all);
}

/** The board's errors in one line, for verbs other than `check`. */
export function problemWarning(board: HeldBoard): string | null {
  const [first, ...others] = board.problems().filter(({ severity }) => severity === 'error');
  if (!first) return null;
  const more =
    others.length > 0 ? ` (and ${counted(others.length, 'more error')}; run \`check\`)` : '';
  return `${describeLocation(first)}: ${first.message}${more}`;
}
