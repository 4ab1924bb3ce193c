// `claim` and `goto` on one board with twenty rules and limits, and on one with the same lanes and none.
import { writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { workflowPathOf } from '../../board/backings/workflow-file/place.js';
import { idOf } from '../support/project.js';
import { BenchBoard } from './boards.js';
import { chosen, type Case, medians, report } from './measure.js';

const ROUNDS = 41;
const TARGET_SIZE = 10_000;
const LANES = { Ready: 'todo', Design: 'running', Doing: 'running', QA: 'review', Done: 'done' };
const QUERIES = [
  'has:assignee',
  '-label:frozen',
  'priority:>=0 no:due',
  'benchmark',
  '-is:blocked',
];

/** Every rule applies to every move that is timed, and lets it pass. */
function workflowOf(isGoverned: boolean): string {
  const lanes = Object.entries(LANES).map(([name, status]) => [
    name,
    { status, limit: isGoverned ? 1_000_000 : undefined },
  ]);
  const rules = Array.from({ length: isGoverned ? 20 : 0 }, (_, at) => ({
    to: ['Design', 'Doing', 'QA'],
    by: ['team'],
    require: QUERIES[at % QUERIES.length],
  }));
  const team = Array.from({ length: 7 }, (_, at) => `dev${at}`);
  return stringify({ lanes: Object.fromEntries(lanes), roles: { team }, rules });
}

/** Cards 15n + 1 and 15n + 2 are in todo and have no blocker. */
const CALLS: Record<string, (round: number) => string[]> = {
  'claim ID': (round) => ['claim', idOf(15 * round + 1)],
  claim: () => ['claim'],
  goto: (round) => ['goto', idOf(15 * round + 2), 'QA'],
};

export function rules(sizes = [TARGET_SIZE]): void {
  for (const backing of chosen('BACKING', ['markdown', 'files', 'sqlite'])) {
    for (const size of sizes) {
      using plain = new BenchBoard(size, backing);
      using governed = new BenchBoard(size, backing);
      for (const board of [plain, governed]) {
        const { path } = JSON.parse(board.call('init', '--json'));
        const file = workflowPathOf({ path, isFolder: backing === 'files' });
        writeFileSync(file, workflowOf(board === governed));
      }
      console.log(`\n20 rules to none, on ${size} cards, ${backing} (median of ${ROUNDS})`);
      for (const [name, words] of Object.entries(CALLS)) {
        const cases = [plain, governed].map((board): Case => ({
          name,
          run: (round) => board.call(...words(round), '--as', 'dev1'),
        }));
        const [none = 0, twenty = 0] = medians(cases, ROUNDS);
        const target = size === TARGET_SIZE ? 1.1 : undefined;
        report(name, `${twenty.toFixed(1)} ms`, twenty / none, target);
      }
    }
  }
}
