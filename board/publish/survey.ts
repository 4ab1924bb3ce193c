import type { FileContents } from '../backings/backing.js';
import { realPathOf } from '../backings/durable.js';
import { statOf } from '../backings/stamp.js';
import type { PlannedCommit } from './backlog.js';
import { commitText, userOf } from './message.js';
import {
  type Entries,
  type Entry,
  type IndexEntry,
  type NewCommit,
  entriesIn,
  entriesInIndex,
  entryFor,
  isSameEntry,
} from './plumbing.js';
import { type Repository, ignoredError } from './repository.js';
import type { PublishedBoard } from './types.js';

/** The board's files as they are now, in a commit and in the index. */
export interface Survey {
  readonly repository: Repository;
  readonly tip: string | null;
  readonly latest: FileContents;
  /** Git's names for the files that can be committed, by real path. */
  readonly names: ReadonlyMap<string, string>;
  readonly committed: Entries;
  readonly staged: ReadonlyMap<string, IndexEntry>;
}

export async function surveyFiles(
  repository: Repository,
  board: PublishedBoard,
  tip: string | null,
  latest: FileContents,
): Promise<Survey> {
  const names = new Map<string, string>();
  for (const path of latest.keys()) {
    const name = repository.nameOf(path);
    // A file that a checkout removed must not come back from memory.
    if (name !== null && statOf(path) && board.owns(path)) names.set(path, name);
  }
  const all = [...names.values()];
  const committed = await entriesIn(repository.git, tip, all);
  const staged = await entriesInIndex(repository.git, all);
  const ignored = await repository.ignoredAmong(all.filter((name) => !staged.has(name)));
  for (const [path, name] of names) {
    if (!ignored.has(name)) continue;
    if (path === realPathOf(board.path)) throw ignoredError(board.path);
    names.delete(path);
  }
  return { repository, tip, latest, names, committed, staged };
}

async function changesIn(
  { repository, names, staged }: Survey,
  files: FileContents,
  before: Entries,
  shouldStore: boolean,
): Promise<Entries> {
  const changes = new Map<string, Entry>();
  for (const [path, content] of files) {
    const name = names.get(path);
    if (name === undefined) continue;
    const file = { name, path, content };
    const entry = await entryFor(repository.git, file, staged.get(name), shouldStore);
    if (!isSameEntry(entry, before.get(name))) changes.set(name, entry);
  }
  return changes;
}

export async function isAllCommitted(survey: Survey): Promise<boolean> {
  return (await changesIn(survey, survey.latest, survey.committed, false)).size === 0;
}

/** Stores the contents, drops the commits that would change nothing, and gives the end state. */
export async function prepareCommits(
  survey: Survey,
  plan: readonly PlannedCommit[],
): Promise<{ commits: NewCommit[]; entries: Entries }> {
  const committer = userOf(await survey.repository.config(), process.env);
  const commits: NewCommit[] = [];
  let entries = survey.committed;
  for (const planned of plan) {
    const changes = await changesIn(survey, planned.files, entries, true);
    if (changes.size === 0) continue;
    commits.push({ ...commitText(planned, [...changes.keys()], committer), committer, changes });
    entries = new Map([...entries, ...changes]);
  }
  return { commits, entries };
}
