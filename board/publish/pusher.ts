import { join } from 'node:path';
import { WorkflowError, messageOf } from '../model/errors.js';
import { duringOperation } from './git-folder.js';
import { DONE, type LaneJob, type Outcome } from './lane.js';
import { type Unpushed, destinationOf, objectionToPush } from './push-plan.js';
import { Remote, type Tips } from './remote.js';
import { Repository } from './repository.js';
import type { PublishedBoard, Timing } from './types.js';

/** The commits that a branch on the remote already has, or, for a new one, any branch there. */
function publishedAmong(tips: Tips, remembered: Tips, branch: string): string[] {
  const tip = tips.get(branch);
  if (tip !== undefined) return [tip];
  // A branch may have moved on to a commit that is not here; its last known one then stands in.
  return [...tips].flatMap(([name, commit]) => [commit, remembered.get(name) ?? commit]);
}

/** Pushes the board's commits, and only when nothing else would go with them. */
export class Pusher implements LaneJob {
  readonly name: string = 'push';
  readonly hint: string = 'Fix that, then run `supercode workflow sync`.';
  /** Commits that change the board and that the remote lacks; null until known. */
  unpushed: number | null = null;
  /** Since when, in milliseconds. */
  since: number | null = null;
  private readonly stopping = new AbortController();

  constructor(
    private readonly board: PublishedBoard,
    private readonly branchOf: () => string | null,
    private readonly timing: Timing,
  ) {}

  /** Keeps the count right between rounds, which a backoff may set far apart. */
  noteCommits(count: number, since: number): void {
    if (this.unpushed !== null) this.unpushed += count;
    this.since ??= since;
  }

  abort(): void {
    this.stopping.abort(new Error('the owner is leaving'));
  }

  async run(): Promise<Outcome> {
    const limits = { timeoutMs: this.timing.localTimeoutMs, signal: this.stopping.signal };
    const repository = await Repository.holding(this.board.path, limits);
    const branch = this.branchOf();
    if (branch === null) return DONE;
    const config = await repository.config();
    const plan = destinationOf(config, branch);
    const tracking = plan.kind === 'found' ? [`refs/remotes/${plan.remote}/${plan.branch}`] : [];
    const isOver = repository.folder.watch(branch, tracking);
    if (plan.kind === 'unclear') {
      this.unpushed = null;
      return { kind: 'waiting', cause: plan.cause, hint: plan.hint, isOver };
    }
    const tip = plan.kind === 'found' ? await repository.commitAt(`refs/heads/${branch}`) : null;
    if (plan.kind === 'none' || tip === null) return this.caughtUp();

    const remote = new Remote(repository.git, plan, config, this.timing.remoteTimeoutMs);
    const isBoardFile = this.boardFileTest(repository);
    const remembered = await remote.rememberedTips();
    const beyond = (tips: Tips): Promise<Unpushed[]> =>
      remote.commitsBeyond(publishedAmong(tips, remembered, plan.branch), tip);
    if (this.count(await beyond(remembered), isBoardFile) === 0) return DONE;
    // A rebase is about to replace these commits.
    const operation = repository.folder.operation();
    if (operation !== null) return { kind: 'waiting', ...duringOperation(operation), isOver };

    // Going by memory, a push would bring back commits that were removed from the remote.
    const tips = await reaching(remote, remote.actualTips());
    const theirs = tips.get(plan.branch);
    const isKnown = theirs === undefined || (await repository.commitAt(theirs)) !== null;
    const commits = await beyond(isKnown ? tips : remembered);
    if (this.count(commits, isBoardFile) === 0) return DONE;
    const isBehind = theirs !== undefined && !(isKnown && (await repository.contains(tip, theirs)));
    const changed = theirs === undefined || isBehind ? [] : await remote.filesBetween(theirs, tip);
    const objection = objectionToPush({
      destination: plan,
      commits,
      isBehind,
      changed,
      isBoardFile,
    });
    if (objection) return { kind: 'waiting', ...objection, isOver };
    await reaching(remote, remote.push(tip));
    return this.caughtUp();
  }

  private caughtUp(): Outcome {
    this.unpushed = 0;
    this.since = null;
    return DONE;
  }

  private count(commits: readonly Unpushed[], isBoardFile: (name: string) => boolean): number {
    const ours = commits.filter(({ files }) => files.some(isBoardFile));
    const oldest = ours.reduce((time, commit) => Math.min(time, commit.time * 1000), Date.now());
    this.since = ours.length === 0 ? null : Math.min(oldest, this.since ?? oldest);
    return (this.unpushed = ours.length);
  }

  /** Asks the board once per name: an unpushed history can be long. */
  private boardFileTest({ root }: Repository): (name: string) => boolean {
    const answers = new Map<string, boolean>();
    return (name) => {
      const answer = answers.get(name) ?? this.board.owns(join(root, name));
      answers.set(name, answer);
      return answer;
    };
  }
}

async function reaching<T>({ destination }: Remote, call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    const { remote, branch } = destination;
    const cause = `cannot push to ${remote}: ${messageOf(error)}`;
    const hint = `It is tried again by itself; check that \`git push ${remote} ${branch}\` works with no prompt.`;
    throw new WorkflowError('not_published', cause, hint, { cause: error });
  }
}
