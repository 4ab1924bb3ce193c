// Each way to store a board, and how a person or another program changes it behind our back.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { Test } from 'tap';
import type { CardJson } from '../../board/contract/results.js';
import { Hermes } from './hermes.js';

export const BACKINGS = {
  markdown: {},
  lanes: { layout: 'lanes' },
  files: { backing: 'files' },
  sqlite: { backing: 'sqlite' },
};

function inDatabase(t: Test, card: CardJson, sql: string, ...values: string[]): void {
  const hermes = new Hermes(t, card.source.path);
  hermes.run(sql, ...values, card.id);
  hermes.close();
}

/** The card's title must occur once in its file. */
export function retitleOutside(t: Test, card: CardJson, title: string): void {
  const { path } = card.source;
  if (path.endsWith('.db'))
    return inDatabase(t, card, 'UPDATE tasks SET title = ? WHERE id = ?', title);
  const text = readFileSync(path, 'utf8');
  if (!text.includes(card.title)) throw new Error(`${path} does not hold ${card.title}`);
  writeFileSync(path, text.replace(card.title, title));
}

/** For a top-level card with no subtasks, whose text has no heading and no list of its own. */
export function removeOutside(t: Test, card: CardJson): void {
  const { path, line } = card.source;
  if (path.endsWith('.db')) return inDatabase(t, card, 'DELETE FROM tasks WHERE id = ?');
  if (path.endsWith('.json')) return rmSync(path);
  const lines = readFileSync(path, 'utf8').split('\n');
  const next = lines[line! - 1]!.startsWith('#') ? /^## / : /^(## |- )/;
  const end = lines.findIndex((text, at) => at >= line! && next.test(text));
  lines.splice(line! - 1, (end < 0 ? lines.length - 1 : end) - line! + 1);
  writeFileSync(path, lines.join('\n'));
}
