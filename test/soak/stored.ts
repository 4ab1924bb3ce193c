// Reads what a board has stored, with none of the product's code.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';

export const BACKINGS = ['markdown', 'files', 'sqlite'] as const;
export type Backing = (typeof BACKINGS)[number];

export const INIT: Record<Backing, string> = {
  markdown: 'init',
  files: 'init --backing files --folder cards',
  sqlite: 'init --backing sqlite',
};

export interface StoredCard {
  readonly id: string;
  /** All its words: title, body and comments. */
  readonly text: string;
  readonly isArchived: boolean;
  readonly isDone: boolean;
}

export function inDatabase<T>(root: string, work: (db: InstanceType<typeof DatabaseSync>) => T): T {
  const database = new DatabaseSync(join(root, '.supercode/kanban.db'), { timeout: 20_000 });
  try {
    return work(database);
  } finally {
    database.close();
  }
}

export function folderOf(backing: Backing, root: string): string {
  return join(root, { markdown: '.', files: 'cards', sqlite: '.supercode' }[backing]);
}

/** The texts of the files in the board's folder that have such a name. */
export function filesOf(backing: Backing, root: string, names: RegExp): [string, string][] {
  const folder = folderOf(backing, root);
  return readdirSync(folder)
    .filter((name) => names.test(name))
    .toSorted()
    .map((name) => [name, readFileSync(join(folder, name), 'utf8')]);
}

export const BOARD_FILES = /^(BOARD.*\.md|t_\w+\.json)$/;

/** Throws if a card's file is no JSON, or the database is damaged. */
export function storedCards(backing: Backing, root: string): StoredCard[] {
  if (backing === 'sqlite') return inDatabase(root, rowsAsCards);
  return filesOf(backing, root, BOARD_FILES).flatMap(([name, whole]): StoredCard[] => {
    if (backing === 'files') {
      const { id, archived, workflow_status: status } = JSON.parse(whole);
      return [{ id, text: whole, isArchived: archived === true, isDone: status === 'done' }];
    }
    return whole.split(/^(?=## t_)/m).flatMap((text) => {
      const id = /^## (t_\w+)/.exec(text)?.[1];
      const isDone = /^status: done$/m.test(text);
      return id ? [{ id, text, isArchived: name !== 'BOARD.md', isDone }] : [];
    });
  });
}

function rowsAsCards(database: InstanceType<typeof DatabaseSync>): StoredCard[] {
  const { integrity_check: verdict } = database.prepare('PRAGMA integrity_check').get();
  if (verdict !== 'ok') throw new Error(`the database is damaged: ${verdict}`);
  const sql = `SELECT id, status, concat_ws(' ', title, body,
    (SELECT group_concat(body, ' ') FROM task_comments WHERE task_id = tasks.id)) AS text FROM tasks`;
  return database
    .prepare(sql)
    .all()
    .map(({ id, status, text }) => ({
      id,
      text,
      isArchived: status === 'archived',
      isDone: status === 'done',
    }));
}

export function temporaryFiles(backing: Backing, root: string): string[] {
  return readdirSync(folderOf(backing, root)).filter((name) => name.endsWith('.tmp'));
}
