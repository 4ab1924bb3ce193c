// Turns files into blobs and back, as `git add` and a checkout would: line ends and filters apply.
import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { FileSet } from '../backings/merge/versions.js';
import { statOf } from '../backings/stamp.js';
import { fieldsOf, inputOf } from '../git/git.js';
import { WorkflowError } from '../model/errors.js';
import { inBatches } from './batches.js';
import type { Changes, IndexEntries } from './entries.js';
import { setEntries } from './plumbing.js';
import { type Bench, inScratch } from './scratch.js';

/** Contents by git's name for them. */
export type Contents = ReadonlyMap<string, readonly Buffer[]>;

/** Each of this many files gets a process of its own; more share one. */
const MOST_PIPED = 3;

function foldersAbove(name: string): string[] {
  const folder = dirname(name);
  return folder === '.' ? [folder] : [folder, ...foldersAbove(folder)];
}

/** Git finds attributes by a file's path, so a batch is laid out as a working tree of its own. */
function hashBatch(
  bench: Bench,
  contents: Contents,
  args: readonly string[],
  config: readonly string[],
): Promise<string[]> {
  const { repository, scratch } = bench;
  const names = [...contents.keys()];
  return inScratch(bench, async () => {
    for (const folder of new Set(names.flatMap(foldersAbove))) {
      await mkdir(join(scratch, folder), { recursive: true });
      const attributes = join(folder, '.gitattributes');
      const source = repository.pathOf(attributes);
      if (statOf(source)) await copyFile(source, join(scratch, attributes));
    }
    await inBatches([...contents], ([name, content]) =>
      writeFile(join(scratch, name), Buffer.concat(content)),
    );
    const quoted = names.map((name) => JSON.stringify(name));
    const env = { GIT_DIR: repository.folder.path, GIT_WORK_TREE: scratch };
    const call = { input: inputOf(quoted, '\n'), config, env };
    return fieldsOf(await repository.git.in(scratch).run([...args, '--stdin-paths'], call), '\n');
  });
}

async function hashEach(
  { repository }: Bench,
  contents: Contents,
  args: readonly string[],
  config: readonly string[],
): Promise<string[]> {
  const blobs: string[] = [];
  for (const [name, content] of contents) {
    const call = { input: Buffer.concat(content), config };
    blobs.push(await repository.git.run([...args, '--stdin', `--path=${name}`], call));
  }
  return blobs;
}

/** The blob of each file, by name. */
export async function blobsFor(
  bench: Bench,
  contents: Contents,
  staged: IndexEntries,
  shouldStore: boolean,
): Promise<Map<string, string>> {
  const args = ['hash-object', ...(shouldStore ? ['-w'] : [])];
  const blobs = new Map<string, string>();
  for (const hasCrlf of [false, true]) {
    const group = [...contents].filter(([name]) => hasCrlf === !!staged.get(name)?.hasCrlf);
    // `git add` spares a file that is tracked with CRLF, but hash-object does not read the index.
    const config = ['core.safecrlf=false', ...(hasCrlf ? ['core.autocrlf=false'] : [])];
    const hash = group.length > MOST_PIPED ? hashBatch : hashEach;
    const ids = await hash(bench, new Map(group), args, config);
    for (const [index, [name]] of group.entries()) blobs.set(name, ids[index] ?? '');
  }
  return blobs;
}

/** The files that have an entry, by real path, with the line ends that a checkout would write. */
export async function readFiles(bench: Bench, entries: Changes): Promise<FileSet> {
  const { repository, scratch } = bench;
  const present = new Map([...entries].filter(([, entry]) => entry !== null));
  if (present.size === 0) return new Map();
  for (const [name, entry] of present) {
    // Following a link that came by git would read whatever file its author chose.
    if (entry?.mode.startsWith('100')) continue;
    const cause = `a commit has a link or a submodule in the place of ${JSON.stringify(name)}`;
    throw new WorkflowError('not_published', cause, 'Make it a plain file on that branch again.');
  }
  // Unlike `cat-file --batch`, this both applies filters and keeps the files apart.
  return inScratch(bench, async (aside) => {
    const folder = join(scratch, 'files');
    await setEntries(repository, present, aside);
    await repository.git.run(['checkout-index', '--all', `--prefix=${folder}/`], aside);
    const files = new Map<string, Buffer>();
    await inBatches([...present.keys()], async (name) => {
      files.set(repository.pathOf(name), await readFile(join(folder, name)));
    });
    // The same order in every clone, whichever read finished first.
    return new Map([...files].toSorted(([first], [second]) => (first < second ? -1 : 1)));
  });
}
