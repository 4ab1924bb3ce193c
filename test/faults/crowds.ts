// Boards that are past a limit, made without the product.
import { linkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inDatabase } from '../soak/stored.js';

export const MIB = 1024 * 1024;

/** The opening of a document, and a tiny card to repeat. */
export const CROWDS = {
  sections: ['# Board\n\n', '## x\nstatus: todo\n'],
  subtasks: ['## t_00000001 — Card\nstatus: todo\n\n### Tasks\n\n', '- [ ] x\n'],
  lanes: ['## Todo\n\n', '- [ ] x\n'],
  checklist: ['', '- [ ] x\n'],
} as const;

export function crowdedDocument(kind: keyof typeof CROWDS, bytes: number): Buffer {
  const [opening, card] = CROWDS[kind];
  return Buffer.concat([Buffer.from(opening), Buffer.alloc(bytes - (bytes % card.length), card)]);
}

/** Hard links, which are much quicker to make than files. */
export function crowdFolder(folder: string, cards: number): void {
  const pathOf = (at: number) => join(folder, `c${at}.json`);
  for (let at = 0; at < cards; at += 1) {
    if (at % 10_000 === 0) writeFileSync(pathOf(at), '{ "title": "x" }\n');
    else linkSync(pathOf(at - (at % 10_000)), pathOf(at));
  }
}

export function crowdDatabase(root: string, cards: number): void {
  const sql = `WITH RECURSIVE n(at) AS (SELECT 1 UNION ALL SELECT at + 1 FROM n WHERE at < ${cards})
    INSERT INTO tasks (id, title, status, created_at) SELECT 'c' || at, 'x', 'todo', 0 FROM n`;
  inDatabase(root, (database) => database.exec(sql));
}
