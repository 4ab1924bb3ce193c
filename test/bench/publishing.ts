import { BenchBoard } from './boards.js';
import { compare, exec, report } from './measure.js';

const QUICK_WRITES = 100;
const A_HANDFUL = 5;

export function committing(board: BenchBoard): (...args: string[]) => string {
  const git = (...args: string[]) => exec(board.root, 'git', ...args);
  git('init', '--initial-branch=main');
  git('config', 'user.name', 'Dana');
  git('config', 'user.email', 'dana@example.com');
  git('add', 'BOARD.md');
  git('commit', '-m', 'Add board');
  return git;
}

export function publishing(): void {
  using quiet = new BenchBoard(10_000);
  using hanging = new BenchBoard(10_000);
  const git = committing(hanging);
  // This stands in for ssh, and never answers.
  git('config', 'core.sshCommand', 'sleep 600 #');
  git('remote', 'add', 'origin', 'hanging.invalid:board.git');
  hanging.call('init', '--commit');
  const comment = (board: BenchBoard) => (round: number) =>
    board.call('comment', board.idFor(round), 'A note', '--as', 'coder');
  compare(
    'comment, 10,000 cards',
    [
      { name: 'commit off', run: comment(quiet) },
      { name: 'commit on, hanging remote', run: comment(hanging), target: 1.15 },
    ],
    201,
  );

  using bursty = new BenchBoard(10_000);
  const log = committing(bursty);
  bursty.call('init', '--commit');
  for (let round = 0; round < QUICK_WRITES; round += 1) comment(bursty)(round);
  bursty.call('sync');
  const commits = Number(log('rev-list', '--count', 'HEAD')) - 1;
  report(
    `${QUICK_WRITES} quick writes, to ${A_HANDFUL} commits`,
    `${commits} commits`,
    commits / A_HANDFUL,
    1,
  );
}
