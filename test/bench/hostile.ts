// Odd documents must cost time in proportion to their size, and lanes no more than sections.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { starterText } from '../../board/backings/markdown/layout.js';
import type { Layout } from '../../board/backings/markdown/settings.js';
import type { Card } from '../../board/model/card.js';
import { MemoryDocument } from '../backings/markdown/memory-document.js';
import { OpenBoard, newCard } from '../backings/markdown/open-board.js';
import { documentOf } from './boards.js';
import { type Case, compare } from './measure.js';

const MIB = 1024 * 1024;
const LAYOUTS = ['sections', 'lanes'] as const;
const OPENINGS = { sections: '## t_00000001 — Card\n\n### Tasks\n\n', lanes: '## Todo\n\n' };

const repeated = (piece: string, bytes: number) => piece.repeat(bytes / piece.length);

const TEXTS: Record<string, (bytes: number) => string> = {
  'deep nesting': (bytes) =>
    Array.from({ length: Math.sqrt(bytes) }, (_, at) => `${'  '.repeat(at)}- [ ] x\n`).join(''),
  'bullets and quotes in one line': (bytes) => `- [ ] x\n  ${repeated('- > ', bytes)}\n`,
  'one long title': (bytes) => `- [ ] ${repeated('[word ^', bytes)}\n`,
  'one line of tags': (bytes) => `- [ ] x ${repeated('#tag @ada ', bytes)}\n`,
  'one line of spaces': (bytes) => `- [ ] x${repeated(' ', bytes)}y\n`,
  'spaces before a mention': (bytes) => `- [ ] x${repeated(' ', bytes)}y @ada y\n`,
  'one line of brackets': (bytes) => `- [ ] x ${repeated('] ', bytes)}y\n`,
  'blank lines under a status': (bytes) => `- Done\n${repeated('\n', bytes)}  x\n- [ ] x\n`,
  'stars in a heading': (bytes) => `## x${repeated('*', bytes)}y\n- [ ] x\n`,
  'stars in a cell': (bytes) =>
    `- [ ] x\n\n| Task | Status |\n| - | - |\n| y | a${repeated('*', bytes)}b |\n`,
  'one long heading': (bytes) => `## ${repeated('not (to do ', bytes)}\n- [ ] x\n`,
  'unclosed comments': (bytes) => `- [ ] x\n${repeated('<!-- supercode: {\n', bytes)}`,
};

/** Four times the input may take eight times as long; quadratic work would take sixteen. */
function scaling(title: string, size: number, prepare: (size: number) => () => void): void {
  const cases: Case[] = [
    { name: size.toLocaleString('en-US'), run: prepare(size) },
    { name: 'four times that', run: prepare(size * 4), target: 8 },
  ];
  compare(title, cases, 5);
}

function commentOn(document: MemoryDocument, body: string): void {
  const before = document.families()[0]!.family;
  const [card, ...subtasks] = before;
  const comments = [...card.comments, { author: 'ada', body, createdAt: 0 }];
  document.apply([{ before, after: [{ ...card, comments }, ...subtasks] }]);
}

function numbered(at: number): Card {
  const status = (['todo', 'running', 'done', 'review'] as const)[at % 4]!;
  return newCard(`APP-${at}`, `Card ${at}`, { status, body: 'Why.', archived: at % 8 === 2 });
}

function oddDocuments(layout: Layout): void {
  const open = (text: string) => new MemoryDocument(Buffer.from(text), { layout });
  for (const [name, textOf] of Object.entries(TEXTS)) {
    scaling(`${layout}: read and comment, bytes of ${name}`, MIB / 4, (bytes) => {
      const text = OPENINGS[layout] + textOf(bytes);
      return () => commentOn(open(text), 'Hello.');
    });
  }
  scaling(`${layout}: write a comment, bytes of very short lines`, MIB / 4, (bytes) => {
    const body = `${repeated('a\n', bytes)}a`;
    return () => commentOn(open(`${OPENINGS[layout]}- [ ] x\n`), body);
  });
  scaling(`${layout}: fill a new document, cards`, 2500, (length) => {
    const changes = Array.from({ length }, (_, at) => ({
      before: null,
      after: [numbered(at)] as const,
    }));
    return () => open(starterText(layout)).apply(changes);
  });
}

/** The cards of the sections benchmark, in each layout. */
function bigBoards(folder: string): OpenBoard[] {
  const sections = Buffer.from(documentOf(10_000));
  const lanes = new MemoryDocument(Buffer.from(starterText('lanes')));
  const families = new MemoryDocument(sections).families();
  lanes.apply(families.map(({ family }) => ({ before: null, after: family })));
  writeFileSync(join(folder, 'sections.md'), sections);
  writeFileSync(join(folder, 'lanes.md'), lanes.bytes());
  return LAYOUTS.map((layout) => new OpenBoard(join(folder, `${layout}.md`), { layout }));
}

/** Completes the first open card as a person would. In lanes, that moves it to the last lane. */
function completedByHand(text: string, layout: Layout | undefined): string {
  if (layout === 'sections') return text.replace('status: todo', 'status: done');
  const [item] = /^- \[ \] Task.*\n(?:(?: .*)?\n)*/m.exec(text)!;
  return text.replace(item, '') + item;
}

function againstSections(boards: OpenBoard[]): void {
  const both = (title: string, target: number, steps: (board: OpenBoard) => Omit<Case, 'name'>) => {
    const [sections, lanes] = boards.map(steps);
    const cases = [
      { name: 'sections', ...sections! },
      { name: 'lanes', ...lanes!, target },
    ];
    compare(`10,000 cards: ${title}`, cases, 12);
  };
  const openCard = (board: OpenBoard) => board.cards.findLast(({ status }) => status === 'todo')!;
  const saving = (board: OpenBoard, edit: (text: string) => string) => ({
    before: () => writeFileSync(board.path, edit(readFileSync(board.path, 'utf8'))),
    run: () => board.refresh(),
  });
  both('load', 2, (board) => ({
    run: () => new OpenBoard(board.path, board.options).backing.close(),
  }));
  both('write a field', 2, (board) => ({
    run: (round) => board.set(openCard(board).id, { priority: round + 5 }),
  }));
  both('write a status', 2, (board) => ({
    run: () => board.set(openCard(board).id, { status: 'done' }),
  }));
  both('read an edited title', 2, (board) =>
    saving(board, (text) => text.replace('number 5000 ', 'number 5000 x ')),
  );
  both('read a card completed by hand', 2, (board) =>
    saving(board, (text) => completedByHand(text, board.options.layout)),
  );
}

export function hostile(): void {
  const folder = mkdtempSync(join(tmpdir(), 'supercode-bench-'));
  const boards = bigBoards(folder);
  try {
    againstSections(boards);
  } finally {
    for (const board of boards) board.backing.close();
    rmSync(folder, { recursive: true, force: true });
  }
  for (const layout of LAYOUTS) oddDocuments(layout);
}
