import { mkdirSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { FORMAT_VERSION, MARKDOWN_CONFIG, readSettings } from '../backings/config.js';
import { realPathOf, saveFile } from '../backings/durable.js';
import { STARTER_TEXT } from '../backings/markdown/starter.js';
import { isForeign, toUtf8 } from '../backings/text-encoding.js';
import { TrackedFile, joined } from '../backings/tracked-file.js';
import type { InitJson } from '../contract/results.js';
import type { Parsed } from '../contract/verbs.js';
import type { Home } from '../home/paths.js';
import { requireTrusted } from '../home/trust.js';
import { WorkflowError } from '../model/errors.js';
import { branchToPublish } from '../publish/repository.js';
import type { Caller, Services } from './context.js';
import { countByStatus, topLevel } from './list.js';

interface InitPlan {
  readonly configPath: string;
  readonly before: Readonly<Record<string, unknown>> | null;
  readonly after: Readonly<Record<string, unknown>>;
  readonly document: string;
  readonly needsStarter: boolean;
}

/** Relative inside the project, so that the project can be moved. */
function storedPath(path: string, home: Home, folder: string): string {
  return path.startsWith(dirname(home.path) + sep) ? relative(folder, path) : path;
}

/** Whether the document is missing or empty. Throws if it is no text at all. */
function isBlankDocument(path: string): boolean {
  const file = new TrackedFile(path);
  file.refresh();
  const { utf8 } = toUtf8(joined(file.content ?? []));
  if (!isForeign(utf8)) return utf8.length === 0;
  throw new WorkflowError('board_unreadable', `${path} is not UTF-8 text`, 'Save it as UTF-8.');
}

/** Decides what `init` will write, and refuses before anything is. */
export async function planInit(
  home: Home,
  slug: string,
  caller: Pick<Caller, 'cwd' | 'namedHome'>,
  input: Parsed<'init'>,
): Promise<InitPlan> {
  if (input.commit && input.no_commit) {
    throw new WorkflowError('usage', '--commit and --no-commit contradict each other', 'Give one.');
  }
  requireTrusted(home);
  const folder = home.folderOf(slug);
  const config = new TrackedFile(join(folder, MARKDOWN_CONFIG));
  config.refresh();
  const before = readSettings(config);
  const stored = before?.['document'];
  const name = slug === 'default' ? 'BOARD.md' : `BOARD-${slug}.md`;
  const isKept = input.document === undefined && typeof stored === 'string';
  const base = input.document !== undefined || caller.namedHome ? caller.cwd : dirname(home.path);
  const document = isKept
    ? resolve(folder, stored)
    : resolve(realPathOf(base), input.document ?? name);
  const needsStarter = isBlankDocument(document);
  const commit = input.commit || (!input.no_commit && before?.['commit'] === true);
  const branch = input.commit || (commit && !isKept) ? await branchToPublish(document) : undefined;
  const after = {
    format: FORMAT_VERSION,
    ...before,
    document: isKept ? stored : storedPath(document, home, folder),
    commit,
    layout: input.layout ?? before?.['layout'] ?? 'sections',
    checkout: input.commit ? branch : (before?.['checkout'] ?? branch),
  };
  return { configPath: config.path, before, after, document, needsStarter };
}

export async function init(
  services: Services,
  caller: Caller,
  input: Parsed<'init'>,
): Promise<InitJson> {
  const { home, boards } = services;
  const slug = boards.slugFor(caller.board);
  const { configPath, before, after, document, needsStarter } = await planInit(
    home,
    slug,
    caller,
    input,
  );
  // Asking git took time, in which another call may have made the document and written to it.
  if (needsStarter && isBlankDocument(document)) {
    mkdirSync(dirname(document), { recursive: true });
    saveFile(document, STARTER_TEXT);
  }
  const changed = Object.keys(after).filter((key) => after[key] !== before?.[key]);
  if (changed.length > 0) {
    mkdirSync(dirname(configPath), { recursive: true, mode: 0o700 });
    saveFile(configPath, `${JSON.stringify(after, null, 2)}\n`);
  }
  if (realPathOf(document).startsWith(home.path + sep) && !caller.namedHome) {
    caller.warn(`${document} is inside the home, which git ignores and \`git clean -x\` deletes`);
  }
  const board = boards.board(slug);
  await board.readyToRead();
  const { config } = board.identity;
  const cards = topLevel(board.cards);
  return {
    slug,
    home: home.path,
    backing: config.backing,
    path: config.document,
    commit: config.commit,
    branch: config.commit ? config.checkout : null,
    created: before === null,
    changed: before === null ? [] : changed,
    cards: cards.length,
    by_status: countByStatus(cards, board.cards, Date.now() / 1000),
  };
}
