// Turns pending commits into the messages, blobs and tree changes that git will store.
import { readFileSync } from 'node:fs';
import type { FileContents } from '../backings/backing.js';
import { statOf } from '../backings/tracked-file.js';
import { counted, excerpt, fold } from '../model/text.js';
import { blobsFor, mainFileOf } from './board-files.js';
import type { PendingCommit } from './commit-queue.js';
import {
  type GitIdentity,
  type IndexEntries,
  type NewCommit,
  type TreeChanges,
  type TreeEntry,
  isSameEntry,
} from './entries.js';
import type { GitConfig } from './git-config.js';
import { type Repository, ignoredError } from './repository.js';
import type { BranchState } from './strategy.js';
import type { PublishedBoard } from './types.js';

const SUBJECT_LENGTH = 72;
const LINE_LENGTH = 200;
const MOST_NAMED = 3;

/** Makes untrusted text, such as a file name from a remote, safe to print on one line. */
export function oneLine(text: string, length: number = LINE_LENGTH): string {
  return excerpt(text.replaceAll(/\p{Cc}/gu, ' ').trim(), length);
}

function identityOf(rawName: string, rawEmail?: string): GitIdentity {
  const cleaned = oneLine(rawName.replaceAll(/[<>]/g, ' '));
  // Git trims this punctuation from a name, and refuses one that is then empty.
  const name = /[^ .,:;"'\\]/.test(cleaned) ? cleaned : 'unknown';
  const mailbox = fold(name).match(/[a-z0-9]+/g) ?? ['unknown'];
  const email = rawEmail?.replaceAll(/[<>\s\p{Cc}]/gu, '');
  // A reserved domain, so that no host credits the commit to a stranger's account.
  return { name, email: email || `${mailbox.join('-')}@supercode.invalid` };
}

/** Git's user, with the login name standing in when none is set. */
export function userOf(config: GitConfig, env: NodeJS.ProcessEnv): GitIdentity {
  const name = config.get('user.name') || env['USER'] || env['LOGNAME'] || 'supercode';
  return identityOf(name, config.get('user.email') || env['EMAIL']);
}

function describe({ edits, editCount }: PendingCommit, names: readonly string[]): string[] {
  // Hand edits often share a summary, which is listed once.
  const summaries = [...new Set(edits.map((edit) => oneLine(edit.summary)))].filter(Boolean);
  const unlisted = editCount - edits.length;
  const files = names.length > MOST_NAMED ? counted(names.length, 'file') : names.join(', ');
  const first = summaries[0] ?? oneLine(`Update ${files}`);
  const others = Math.max(0, summaries.length - 1) + unlisted;
  if (others === 0) {
    return first.length > SUBJECT_LENGTH ? [excerpt(first, SUBJECT_LENGTH), first] : [first];
  }
  const tail = ` (and ${counted(others, 'more edit')})`;
  const list = unlisted > 0 ? [...summaries, `and ${counted(unlisted, 'more edit')}`] : summaries;
  return [
    excerpt(first, SUBJECT_LENGTH - tail.length) + tail,
    list.map((line) => `- ${line}`).join('\n'),
  ];
}

/** Who a commit is credited to, and what it says. `names` are the files that it changes. */
function commitText(
  commit: PendingCommit,
  names: readonly string[],
  user: GitIdentity,
): Pick<NewCommit, 'author' | 'message'> {
  // Named authors come first, since a hand edit in a mixed commit is often a change that git made.
  const authors = commit.authors.toSorted((a, b) => Number(a === null) - Number(b === null));
  const identities = authors.map((name) => {
    const identity = name === null || name === user.email ? user : identityOf(name);
    return identity.name === user.name ? user : identity;
  });
  const [author = user, ...others] = new Map(identities.map((each) => [each.name, each])).values();
  const trailers = others.map(({ name, email }) => `Co-authored-by: ${name} <${email}>`);
  const paragraphs = [...describe(commit, names), trailers.join('\n')].filter(Boolean);
  return { author, message: `${paragraphs.join('\n\n')}\n` };
}

/** What the branch's tip and the index hold for the files that are to be committed. */
interface FileStates {
  readonly repository: Repository;
  /** Git's names for the files that can be committed, by real path. */
  readonly names: ReadonlyMap<string, string>;
  readonly committed: TreeChanges;
  /** Empty on an own branch. */
  readonly staged: IndexEntries;
}

/** The paths of these files, except any that a checkout has since removed or brought back. */
export function stillCurrent(files: FileContents): string[] {
  return [...files]
    .filter(([path, content]) => content.length > 0 === (statOf(path) !== undefined))
    .map(([path]) => path);
}

export function isOnDisk(path: string, content: readonly Buffer[]): boolean {
  if (!statOf(path)) return content.length === 0;
  return readFileSync(path).equals(Buffer.concat(content));
}

export async function readFileStates(
  { repository, board, tip }: Pick<BranchState, 'repository' | 'board' | 'tip'>,
  paths: readonly string[],
): Promise<FileStates> {
  const names = new Map<string, string>();
  for (const path of paths) {
    const name = repository.nameOf(path);
    if (name !== null && board.owns(path)) names.set(path, name);
  }
  const all = [...names.values()];
  const committed = await repository.entriesIn(tip, all);
  if (board.mode.kind === 'own-branch') return { repository, names, committed, staged: new Map() };
  const staged = await repository.entriesInIndex(all);
  const ignored = await repository.ignoredAmong(all.filter((name) => !staged.has(name)));
  for (const [path, name] of names) {
    if (!ignored.has(name)) continue;
    if (path === mainFileOf(board)) throw ignoredError(board.path);
    names.delete(path);
  }
  return { repository, names, committed, staged };
}

function modeFor(path: string, known: TreeEntry | null | undefined): string {
  if (known?.mode.startsWith('100')) return known.mode;
  return ((statOf(path)?.mode ?? 0n) & 0o100n) === 0n ? '100644' : '100755';
}

async function changesIn(
  { repository, names, staged }: FileStates,
  files: FileContents,
  before: TreeChanges,
  shouldStore: boolean,
): Promise<TreeChanges> {
  const changes = new Map<string, TreeEntry | null>();
  const contents = new Map<string, readonly Buffer[]>();
  for (const [path, content] of files) {
    const name = names.get(path);
    if (name === undefined) continue;
    const old = before.get(name);
    if (content.length === 0) changes.set(name, null);
    // The first snapshot holds every file. Those that match their blob exactly are skipped.
    else if (old?.blob !== repository.idOf('blob', content)) contents.set(name, content);
  }
  for (const [name, blob] of await blobsFor(repository, [...contents], staged, shouldStore)) {
    const mode = modeFor(repository.pathOf(name), staged.get(name) ?? before.get(name));
    changes.set(name, { mode, blob });
  }
  return new Map([...changes].filter(([name, entry]) => !isSameEntry(entry, before.get(name))));
}

/** Whether HEAD already has these contents. */
export async function isAllCommitted(
  repository: Repository,
  board: PublishedBoard,
  files: FileContents,
): Promise<boolean> {
  const tip = await repository.commitAt('HEAD');
  const states = await readFileStates({ repository, board, tip }, stillCurrent(files));
  return (await changesIn(states, files, states.committed, false)).size === 0;
}

/** Stores the blobs. Returns the commits that change something, and the entries after the last. */
export async function prepareCommits(
  states: FileStates,
  plan: readonly PendingCommit[],
): Promise<{ commits: NewCommit[]; entries: TreeChanges }> {
  const committer = userOf(await states.repository.config(), process.env);
  const commits: NewCommit[] = [];
  const entries = new Map(states.committed);
  for (const planned of plan) {
    const changes = await changesIn(states, planned.files, entries, true);
    if (changes.size === 0) continue;
    commits.push({ ...commitText(planned, [...changes.keys()], committer), committer, changes });
    for (const [name, entry] of changes) entries.set(name, entry);
  }
  return { commits, entries };
}
