// Reads and counts the commits that a branch has and the remote lacks.
import { type Git, fieldsOf, inputOf } from '../git/git.js';
import type { NewCommit, Plumbing } from './entries.js';
import { REFLOG_MARK } from './strategy.js';

/** Each replayed commit costs a merge of the board, so a longer run gets one merge commit. */
const MOST_REPLAYED = 32;
const REFLOG_DEPTH = 1000;

const PLAIN_LOG = { '--no-show-signature': null, '--no-notes': null, '--encoding=UTF-8': null };

type OwnCommit = Pick<NewCommit, 'author' | 'message' | 'date'> & { readonly id: string };

/** The commits up to `tip` that none of `published` contains. Unknown ids there are skipped. */
export async function commitsBeyond(
  repository: Plumbing,
  published: readonly string[],
  tip: string | null,
): Promise<UnpushedCommit[]> {
  if (tip === null || published.includes(tip)) return [];
  const range = inputOf([tip, ...published.map((commit) => `^${commit}`)], '\n');
  const listArgs = ['rev-list', '--timestamp', '--parents', '--ignore-missing', '--stdin'];
  const commits = new Map(
    fieldsOf(await repository.git.run(listArgs, { input: range }), '\n').map((line) => {
      const [time, id = '', ...parents] = line.split(' ');
      return [id, { id, time: Number(time), isMerge: parents.length > 1, files: [] as string[] }];
    }),
  );
  if (commits.size === 0) return [];
  const ids = [...commits.keys()];
  const namesOnly = ['-r', '-z', '--name-only', '--no-renames', '--ignore-submodules=none'];
  const diffArgs = ['diff-tree', '--stdin', '--always', '--root', '-c', ...namesOnly];
  let index = -1;
  const diffs = await repository.askAbout(ids, diffArgs, { input: inputOf(ids, '\n') });
  for (const field of fieldsOf(diffs)) {
    if (field === ids[index + 1]) index += 1;
    else commits.get(ids[index] ?? '')?.files.push(field);
  }
  return [...commits.values()];
}

/** A branch's reflog, newest first. `isOurs` means that a publisher made the move. */
export async function reflogOf(
  git: Git,
  branch: string,
): Promise<{ commit: string; isOurs: boolean }[]> {
  const format = { commit: '%H', subject: '%gs' };
  const args = { ...PLAIN_LOG, '--walk-reflogs': null, [`refs/heads/${branch}`]: null, '--': null };
  const { all } = await git.use((it) => it.log({ format, maxCount: REFLOG_DEPTH, ...args }));
  return all.map(({ commit, subject }) => ({ commit, isOurs: subject.startsWith(REFLOG_MARK) }));
}

/** The commits that `theirs` lacks, oldest first, or null if any must not be rewritten. */
export async function commitsToReplay(
  git: Git,
  branch: string,
  tip: string,
  theirs: string,
): Promise<OwnCommit[] | null> {
  const format = '--format=%H%n%P%n%an%n%ae%n%ad%n%B';
  const flags = ['--topo-order', `--max-count=${MOST_REPLAYED + 1}`, '--date=raw', format];
  // simple-git's `log` splits its output at printable markers, which a card's title could contain.
  const log = ['log', '-z', ...Object.keys(PLAIN_LOG), ...flags, tip, `^${theirs}`, '--'];
  const records = fieldsOf(await git.run(log));
  const commits = records.toReversed().map((record) => {
    const [id = '', parents = '', name = '', email = '', date = '', ...lines] = record.split('\n');
    return { id, parents, author: { name, email }, date, message: lines.join('\n') };
  });
  if (commits.length > MOST_REPLAYED) return null;
  if (commits.some(({ parents }) => parents.includes(' '))) return null;

  const moves = await reflogOf(git, branch);
  const users = new Set(moves.filter(({ isOurs }) => !isOurs).map(({ commit }) => commit));
  if (moves[0]?.commit !== tip || commits.some(({ id }) => users.has(id))) return null;
  // A branch or tag that was made from one of them would be left with a stale copy.
  const args = ['for-each-ref', '--format=%(refname)', `--contains=${commits[0]?.id ?? tip}`];
  const holders = await git.run([...args, 'refs/heads', 'refs/tags', 'refs/remotes']);
  return holders === `refs/heads/${branch}` ? commits : null;
}

export interface UnpushedCommit {
  readonly id: string;
  /** Unix seconds. */
  readonly time: number;
  readonly isMerge: boolean;
  /** For a merge, the files that differ from every parent. */
  readonly files: readonly string[];
}

/** How far the local board is ahead of the remote's, or behind it. Times are in milliseconds. */
export class RemoteLag {
  /** Commits that change the board and that the remote lacks; null until known. */
  unpushed: number | null = null;
  unpushedSince: number | null = null;
  /** Since when the remote has had changes to the board that cannot be pulled. */
  behindSince: number | null = null;
  /** Commits made since the branch was last read, which `count` is not told about. */
  private recent: { readonly count: number; readonly since: number } | null = null;

  /** Keeps the count right between pushes, which can be a minute apart after a failure. */
  noteCommits(count: number, since: number): void {
    if (this.unpushed !== null) this.unpushed += count;
    this.unpushedSince ??= since;
    this.recent = { count: count + (this.recent?.count ?? 0), since: this.recent?.since ?? since };
  }

  noteBranchRead(): void {
    this.recent = null;
  }

  /** Sets the count from the board's commits that the remote lacked when the branch was read. */
  count(commits: readonly UnpushedCommit[]): void {
    const oldest = commits.reduce((time, each) => Math.min(time, each.time * 1000), Date.now());
    this.unpushed = commits.length + (this.recent?.count ?? 0);
    this.unpushedSince =
      commits.length === 0
        ? (this.recent?.since ?? null)
        : Math.min(oldest, this.unpushedSince ?? oldest);
  }
}
