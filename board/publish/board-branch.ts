// Finds a branch that keeps a board apart from the code. A second board that is committed beside
// the code would overwrite that one in every clone, at its next `git pull`.
import { appendFile, mkdtemp, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type GitCall, fieldsOf, inputOf } from '../git/git.js';
import { shellWord } from '../model/text.js';
import { mainFileOf } from './board-files.js';
import type { Reason } from './job-runner.js';
import { oneLine } from './prepare-commits.js';
import type { Remote } from './remote.js';
import type { Repository } from './repository.js';
import type { BoardPlace } from './types.js';

/** Each branch that has the file costs a few calls to git. */
const MOST_CANDIDATES = 20;
/** Of a remote with more new branches, those with the likeliest names are looked at. */
const MOST_FETCHED = 200;
const LIKELY_NAME = /board|kanban|task|todo|plan|backlog|card|issue|workflow|supercode/i;
/** Such a branch has documents and a history of its own too. */
const SITE_NAME = /\b(?:pages|site|wiki|docs?)\b/i;
const CODE_BRANCHES: readonly string[] = ['HEAD', 'main', 'master'];

/** The settings that say how to reach a remote. */
const CONNECTION_SETTING =
  /^(?:(?:url|http|credential|ssh|protocol)\.|core\.(?:sshcommand|gitproxy)$|remote\..+\.(?:url|proxy|uploadpack|vcs)$)/;

export function keptElsewhere({ path }: BoardPlace, branch: string): Reason {
  return {
    cause: `this repository keeps ${basename(path)} on a branch of its own, ${oneLine(branch)}`,
    hint: `To join that board, give \`init\` \`--branch ${shellWord(oneLine(branch))}\`.`,
  };
}

/** The start of a configuration file that reaches remotes as the repository does. */
async function connectionSettings({ git }: Repository): Promise<string> {
  const quoted = (text: string): string =>
    `"${text.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const listed = await git.run(['config', '--local', '--includes', '--list', '-z']);
  const lines = fieldsOf(listed).flatMap((entry) => {
    const [key = '', ...value] = entry.split('\n');
    if (!CONNECTION_SETTING.test(key)) return [];
    const [section, ...rest] = key.split('.');
    const name = rest.pop();
    const heading = rest.length === 0 ? section : `${section} ${quoted(rest.join('.'))}`;
    return `[${heading}]\n${name}${value.length === 0 ? '' : ` = ${quoted(value.join('\n'))}`}\n`;
  });
  return lines.join('');
}

type KnownBranch = readonly [name: string, ref: string];

/** This clone's branches, and those of its remotes as last fetched. */
async function knownBranches(
  { git }: Repository,
  filters: readonly string[] = [],
): Promise<KnownBranch[]> {
  const listed = ['for-each-ref', '--format=%(refname)', ...filters, 'refs/remotes', 'refs/heads'];
  const remotes = (await git.use((it) => it.getRemotes())).map(
    (each) => `refs/remotes/${each.name}/`,
  );
  return fieldsOf(await git.run(listed), '\n').flatMap((ref) => {
    const prefix = ['refs/heads/', ...remotes].findLast((each) => ref.startsWith(each));
    return prefix === undefined ? [] : [[ref.slice(prefix.length), ref] as const];
  });
}

/**
 * The branches that may keep a board whose file is not known. Those with likely names come first,
 * since finding the others takes a walk through the code's history.
 */
export async function* boardBranchCandidates(repository: Repository): AsyncIterable<KnownBranch> {
  const known = (await knownBranches(repository)).filter(
    ([name]) => !CODE_BRANCHES.includes(name) && !SITE_NAME.test(name),
  );
  const likely = known.filter(([name]) => LIKELY_NAME.test(name));
  yield* likely.toSorted(([a], [b]) => a.length - b.length).slice(0, MOST_CANDIDATES);
  if (likely.length === known.length) return;
  const roots = await repository.git.run([
    'rev-list',
    '--max-parents=0',
    '--ignore-missing',
    'HEAD',
  ]);
  const filters = fieldsOf(roots, '\n').map((root) => `--no-contains=${root}`);
  const unrelated = new Set((await knownBranches(repository, filters)).map(([, ref]) => ref));
  yield* known.filter(([, ref]) => unrelated.has(ref)).slice(0, MOST_CANDIDATES);
}

/** A search for a board that HEAD lacks. */
export class BoardBranches {
  private constructor(
    private readonly repository: Repository,
    private readonly name: string,
    /** The commit of the code that the board would join. */
    private readonly code: string | null,
    private readonly ownBranch: string | null,
  ) {}

  /** Null if `code` has the board already. `branch` is the one that it would be committed on. */
  static async unlessIn(
    repository: Repository,
    place: BoardPlace,
    code: string | null,
    branch: string | null,
  ): Promise<BoardBranches | null> {
    const name = repository.nameOf(mainFileOf(place));
    if (!name || name.includes('\n')) return null;
    const isThere = (await repository.entriesIn(code, [name])).size > 0;
    return isThere ? null : new BoardBranches(repository, name, code, branch);
  }

  /** Looks at the branches that this clone has. */
  async here(): Promise<string | null> {
    const { repository, code } = this;
    for (const [branch, ref] of await this.withBoard(await knownBranches(repository), {})) {
      if (code === null) return branch;
      if ((await repository.mergeBase(code, ref)) !== null) continue;
      if (!repository.folder.isShallow || !(await this.sharesFiles(ref, {}))) return branch;
    }
    return null;
  }

  /**
   * Looks at the branches that only the remote has. Their last commits go into a temporary
   * repository, since a shallow fetch would cut this one's history.
   */
  async on(remote: Remote): Promise<string | null> {
    const { repository } = this;
    const tracked = await remote.trackedTips();
    const unseen = [...(await remote.actualTips())]
      .filter(([branch, commit]) => this.mayKeepBoard(branch) && tracked.get(branch) !== commit)
      .toSorted(([a], [b]) => Number(LIKELY_NAME.test(b)) - Number(LIKELY_NAME.test(a)))
      .slice(0, MOST_FETCHED)
      .map(([branch]) => [branch, `refs/heads/${branch}`] as const);
    if (unseen.length === 0) return null;
    // Inside git's folder, the user's settings for repositories in this place apply too.
    const folder = await mkdtemp(join(repository.folder.path, 'supercode-'));
    try {
      const call = { env: { GIT_DIR: folder } };
      const format = `--object-format=${repository.hashName}`;
      await repository.git.run(['init', '--quiet', '--bare', format], call);
      await appendFile(join(folder, 'config'), await connectionSettings(repository));
      await remote.fetchLastTrees(
        unseen.map(([, ref]) => ref),
        call.env,
      );
      for (const [branch, ref] of await this.withBoard(unseen, call)) {
        if (!(await this.sharesFiles(ref, call))) return branch;
      }
      return null;
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  private mayKeepBoard(branch: string): boolean {
    return branch !== this.ownBranch && !CODE_BRANCHES.includes(branch);
  }

  private async withBoard(branches: readonly KnownBranch[], call: GitCall): Promise<KnownBranch[]> {
    const { git } = this.repository;
    const eligible = branches.filter(([branch]) => this.mayKeepBoard(branch));
    if (eligible.length === 0) return [];
    const ask = async (args: string[], lines: string[]): Promise<string[]> =>
      fieldsOf(await git.run(args, { ...call, input: inputOf(lines, '\n') }), '\n');
    const roots = eligible.map(([, ref]) => `${ref}^{tree}`);
    const trees = await ask(['cat-file', '--batch-check=%(objectname)'], roots);
    // Asking for the file itself would make a partial clone download it, so trees are compared.
    const pairs = trees.map((tree) => `${this.repository.idOf('tree', [])} ${tree}`);
    const lines = await ask(['diff-tree', '--stdin', '-r', '--', `:(literal)${this.name}`], pairs);
    // Git prints each pair, and then a line that starts with a colon if that tree has the file.
    const found = new Set(lines.filter((_, at) => lines[at + 1]?.startsWith(':')));
    return eligible.filter((_, at) => found.has(pairs[at] ?? '')).slice(0, MOST_CANDIDATES);
  }

  /** With no history to go by, a branch of the code is known by a file that the code has too. */
  private async sharesFiles(ref: string, call: GitCall): Promise<boolean> {
    if (this.code === null) return false;
    const namesIn = async (commit: string, where: GitCall): Promise<string[]> =>
      fieldsOf(
        await this.repository.git.run(['ls-tree', '-r', '-z', '--name-only', commit], where),
      );
    const ours = new Set(await namesIn(this.code, {}));
    return (await namesIn(ref, call)).some((name) => ours.has(name));
  }
}
