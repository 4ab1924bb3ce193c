// Tells a change that git made to a file from an editor's save.
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { realPathOf } from '../../backings/durable.js';
import { fullStamp, statOf } from '../../backings/tracked-file.js';
import { Git } from '../../git/git.js';
import { checkoutAround } from '../../home/repository.js';
import { type Content, joined } from '../../model/content.js';
import type { Log } from '../resources.js';

/** How soon after writing a file git gives up its lock on the index. */
const UNLOCK_MS = 100n;
/** How long git may take to write one file, and to note in the reflog that it has written them all. */
const [WRITE_MS, REFLOG_MS] = [1000n, 10_000];
const TIMEOUT_MS = 10_000;
/** How long a call that depends on the answer waits for it. */
const BRIEF_WAIT_MS = 1000;

/** Resolves to whether git has checked the file out. */
export type Question = () => Promise<boolean>;

/** Whether the reflog has a command that changes files, at about this time. A commit changes none. */
async function hasCheckedOutAt(git: Git, ms: number): Promise<boolean> {
  const log = await git.run(['reflog', '--max-count=100', '--date=unix', '--format=%gd %gs']);
  return [...log.matchAll(/^\S*@\{(\d+)\} (?!commit)/gm)].some(([, seconds]) => {
    const laterMs = Number(seconds) * 1000 - ms;
    return laterMs > -1000 && laterMs < REFLOG_MS;
  });
}

/**
 * False if git cannot have written the file as it is now, which its stamps show in most cases. If
 * git has been at work since the file was written, it has to be asked.
 */
export function questionAbout(path: string, content: Content): Question | false {
  const real = realPathOf(path);
  const checkout = checkoutAround(dirname(real));
  const file = statOf(real);
  if (!checkout || !file) return false;
  // Git never writes into a file: it makes a new one.
  if (file.birthtimeMs > 0n && file.mtimeMs - file.birthtimeMs > WRITE_MS) return false;
  const own = (name: string): ReturnType<typeof statOf> =>
    statOf(join(checkout.ownGitFolder, name));
  const index = own('index');
  const lastWork = (own('.')?.mtimeMs ?? 0n) - file.mtimeMs;
  // `git restore --source` leaves the index as it is, but locks it and writes a text that git has.
  const wasLocked = own('index.lock') !== undefined || (lastWork >= 0n && lastWork <= UNLOCK_MS);
  // Any other command notes the file in the index after writing it.
  const isNoted = (index?.mtimeMs ?? 0n) >= file.mtimeMs;
  if (!wasLocked && !isNoted) return false;
  // A checkout locks the index before it writes a file. `git status` does so only afterwards.
  const newest = own('index.lock') ?? (isNoted ? index : undefined);
  const wasHeld = !newest || newest.birthtimeNs <= file.birthtimeNs;
  return async () => {
    const git = new Git(dirname(real), { timeoutMs: TIMEOUT_MS });
    const name = basename(real);
    const input = joined(content);
    const blob = await git.run(['hash-object', '--stdin', `--path=${name}`], { input });
    const finds = async (wanted: string): Promise<boolean> =>
      (await git.run(['rev-parse', '--quiet', '--verify', wanted], { mayFindNothing: true })) ===
      blob;
    // Git stores a text before it checks it out. One that it stored afterwards is a save, added.
    const object = statOf(join(checkout.gitFolder, 'objects', blob.slice(0, 2), blob.slice(2)));
    if (object && object.birthtimeNs > file.ctimeNs) return false;
    if (await finds(`:./${name}`)) return wasHeld || hasCheckedOutAt(git, Number(file.mtimeMs));
    // In a rebase, the index may have gone on to the next commit by now.
    const hasMovedOn = fullStamp(own('index')) !== fullStamp(index);
    return (wasLocked || hasMovedOn) && finds(`${blob}^{blob}`);
  };
}

/** Asks git, and acts on the answer whenever that comes. */
export class GitChecks {
  private readonly pending = new Set<Promise<void>>();

  constructor(
    private readonly log: Log,
    private readonly afterAnswer: () => Promise<void>,
  ) {}

  /** Until git has answered, nothing is dispatched or published. */
  get isPending(): boolean {
    return this.pending.size > 0;
  }

  async answered(): Promise<void> {
    while (this.isPending) await Promise.all(this.pending);
  }

  /** As `answered`, but a slow git does not keep the caller. */
  async brieflyAwaited(): Promise<void> {
    if (this.isPending)
      await Promise.race([this.answered(), sleep(BRIEF_WAIT_MS, null, { ref: false })]);
  }

  /** A git that fails has not checked the file out. */
  ask(question: Question, onAnswer: (isByGit: boolean) => void): void {
    // One at a time, since a checkout can change hundreds of card files.
    const answer: Promise<void> = Promise.all(this.pending)
      .then(question)
      .catch((error: unknown) => this.log.failure('asking git about a change', error))
      .then((isByGit) => onAnswer(isByGit === true))
      .catch((error: unknown) => this.log.failure('recording a change', error))
      .finally(() => {
        this.pending.delete(answer);
        return this.afterAnswer();
      });
    this.pending.add(answer);
  }
}
