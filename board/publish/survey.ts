import { readFileSync } from 'node:fs';
import type { FileContents } from '../backings/backing.js';
import { statOf } from '../backings/stamp.js';
import type { PlannedCommit } from './backlog.js';
import { blobsFor } from './blobs.js';
import { anchorOf } from './board-files.js';
import {
  type Changes,
  type Entry,
  type IndexEntries,
  entriesIn,
  entriesInIndex,
  isSameEntry,
} from './entries.js';
import type { Site } from './footing.js';
import { commitText, userOf } from './message.js';
import type { NewCommit } from './plumbing.js';
import { ignoredError } from './repository.js';

/** The files that are to be committed, as a commit and the index have them. */
export interface Survey {
  readonly site: Site;
  /** Git's names for the files that can be committed, by real path. */
  readonly names: ReadonlyMap<string, string>;
  readonly committed: Changes;
  /** Empty on an own branch. */
  readonly staged: IndexEntries;
}

/** Leaves out a file that a checkout removed, or brought back, since it was recorded. */
export function stillCurrent(files: FileContents): string[] {
  return [...files]
    .filter(([path, content]) => content.length > 0 === (statOf(path) !== undefined))
    .map(([path]) => path);
}

export function isOnDisk(path: string, content: readonly Buffer[]): boolean {
  if (!statOf(path)) return content.length === 0;
  return readFileSync(path).equals(Buffer.concat(content));
}

export async function surveyFiles(
  site: Site,
  tip: string | null,
  paths: readonly string[],
): Promise<Survey> {
  const { repository, board } = site;
  const names = new Map<string, string>();
  for (const path of paths) {
    const name = repository.nameOf(path);
    if (name !== null && board.owns(path)) names.set(path, name);
  }
  const all = [...names.values()];
  const committed = await entriesIn(repository.git, tip, all);
  if (board.mode.kind === 'own-branch') return { site, names, committed, staged: new Map() };
  const staged = await entriesInIndex(repository.git, all);
  const ignored = await repository.ignoredAmong(all.filter((name) => !staged.has(name)));
  for (const [path, name] of names) {
    if (!ignored.has(name)) continue;
    if (path === anchorOf(board)) throw ignoredError(board.path);
    names.delete(path);
  }
  return { site, names, committed, staged };
}

function modeFor(path: string, known: Entry | null | undefined): string {
  if (known?.mode.startsWith('100')) return known.mode;
  return ((statOf(path)?.mode ?? 0n) & 0o100n) === 0n ? '100644' : '100755';
}

async function changesIn(
  { site, names, staged }: Survey,
  files: FileContents,
  before: Changes,
  shouldStore: boolean,
): Promise<Changes> {
  const changes = new Map<string, Entry | null>();
  const contents = new Map<string, readonly Buffer[]>();
  for (const [path, content] of files) {
    const name = names.get(path);
    if (name === undefined) continue;
    const old = before.get(name);
    if (content.length === 0) changes.set(name, null);
    // A first snapshot holds every file, and git need not see those that it has byte for byte.
    else if (old?.blob !== site.repository.idOf('blob', content)) contents.set(name, content);
  }
  for (const [name, blob] of await blobsFor(site, contents, staged, shouldStore)) {
    const mode = modeFor(site.repository.pathOf(name), staged.get(name) ?? before.get(name));
    changes.set(name, { mode, blob });
  }
  return new Map([...changes].filter(([name, entry]) => !isSameEntry(entry, before.get(name))));
}

export async function isAllCommitted(
  site: Site,
  tip: string | null,
  files: FileContents,
): Promise<boolean> {
  const survey = await surveyFiles(site, tip, stillCurrent(files));
  return (await changesIn(survey, files, survey.committed, false)).size === 0;
}

/** Stores the contents, drops the commits that would change nothing, and gives the end state. */
export async function prepareCommits(
  survey: Survey,
  plan: readonly PlannedCommit[],
): Promise<{ commits: NewCommit[]; entries: Changes }> {
  const committer = userOf(await survey.site.repository.config(), process.env);
  const commits: NewCommit[] = [];
  const entries = new Map(survey.committed);
  for (const planned of plan) {
    const changes = await changesIn(survey, planned.files, entries, true);
    if (changes.size === 0) continue;
    commits.push({ ...commitText(planned, [...changes.keys()], committer), committer, changes });
    for (const [name, entry] of changes) entries.set(name, entry);
  }
  return { commits, entries };
}
