// An issue's text as a card's title, body and acceptance items, and back. It never sets a field.
import { hash } from 'node:crypto';
import { scanLines } from '../../backings/markdown/scan.js';
import { hashLevel } from '../../backings/markdown/syntax.js';
import { acceptanceIn, bodyOf, joinParts } from '../../interchange/tools/markdown-parts.js';
import type { AcceptanceItem, Card } from '../../model/card.js';
import { MAX_LINE_CHARACTERS, MAX_TEXT_BYTES } from '../../model/limits.js';
import { excerpt, normalizeText, splitLines } from '../../model/text.js';
import type { Issue } from '../forge.js';

export type IssueText = Pick<Card, 'title' | 'body' | 'acceptance'>;

/** No character takes more than three bytes for each of its UTF-16 units. */
const LONGEST_TEXT = Math.floor(MAX_TEXT_BYTES / 3);
const TASK = /^\s*(?:[-*+]|\d{1,9}[.)])\s+\[([ xX])\]\s+(\S.*)$/;
/** A comment that is not closed hides all that follows, if it starts a line. */
const CODE_OR_COMMENT =
  /^ {0,3}(`{3,}|~{3,})[^\n`]*\n[^]*?^ {0,3}\1|`[^`\n]*`|(^ {0,3}<!--[^]*?(?:-->|(?![^]))|<!--[^<]*?-->)/gm;

/** Drops HTML comments too: the forge hides them, so whoever put the label on has not read them. */
export function cleanText(given: string): string {
  const cut = given.length > LONGEST_TEXT ? `${given.slice(0, LONGEST_TEXT - 1)}…` : given;
  const text = normalizeText(cut.toWellFormed().replaceAll('\0', '�'));
  const shown = (whole: string, _fence?: string, comment?: string): string =>
    comment ? '' : whole;
  return text.includes('<!--') ? normalizeText(text.replaceAll(CODE_OR_COMMENT, shown)) : text;
}

export function cleanLine(given: string): string {
  return excerpt(given.replaceAll('\0', '�').trim(), MAX_LINE_CHARACTERS).toWellFormed();
}

/** Drops each heading that has nothing left under it, now that its tasks are taken out. */
function withoutEmptied(lines: readonly string[], hadTasks: ReadonlySet<number>): string[] {
  let next = '';
  const kept: string[] = [];
  for (const [at, line] of [...lines.entries()].toReversed()) {
    const endsSection = next === '' || (hashLevel(next) > 0 && hashLevel(next) <= hashLevel(line));
    if (hadTasks.has(at) && endsSection) {
      while (kept.at(-1) === '') kept.pop();
      continue;
    }
    kept.push(line);
    if (line.trim() !== '') next = line;
  }
  return kept.toReversed();
}

function withoutTasks(text: string): { items: AcceptanceItem[]; rest: string } {
  const lines = splitLines(text);
  const items: AcceptanceItem[] = [];
  const rest: string[] = [];
  const marks = scanLines(lines);
  const hadTasks = new Set<number>();
  let heading = -1;
  let isInFence = false;
  for (const [at, line] of lines.entries()) {
    // The scan does not look inside a list item.
    if (marks[at] === 'nested' && /^\s*(?:```|~~~)/.test(line)) isInFence = !isInFence;
    const isListed = marks[at] === 'item' || (marks[at] === 'nested' && !isInFence);
    const [, tick, words] = (isListed && TASK.exec(line)) || [];
    const isExtraBlank = marks[at] === 'blank' && rest.at(-1) === '';
    if (marks[at] === 'heading') heading = hashLevel(line) > 0 ? rest.length : -1;
    if (words !== undefined) {
      items.push({ text: words, done: tick !== ' ' });
      hadTasks.add(heading);
    } else if (!isExtraBlank) rest.push(line);
  }
  return { items, rest: items.length > 0 ? withoutEmptied(rest, hadTasks).join('\n') : text };
}

export function textOf({ number, title, body }: Issue): IssueText {
  const criteria = acceptanceIn(cleanText(body));
  const tasks = withoutTasks(criteria.rest);
  return {
    title: cleanLine(title) || `Issue ${number}`,
    body: bodyOf(tasks.rest),
    acceptance: [...tasks.items, ...criteria.items].map(({ text, done }) => ({
      text: cleanLine(text),
      done,
    })),
  };
}

/** The revision of a card that has none of its issue's text yet. */
export const UNREAD = 'unread';

export function revisionOfText({ title, body, acceptance }: IssueText): string {
  const items = acceptance.map(({ text, done }) => [text, done]);
  return hash('sha256', JSON.stringify([title, body, items])).slice(0, 16);
}

export function issueBodyOf({ body, acceptance }: Card): string {
  const items = acceptance.map(({ text, done }) => `- [${done ? 'x' : ' '}] ${cleanLine(text)}`);
  return joinParts(body, items.length > 0 ? `### Acceptance criteria\n\n${items.join('\n')}` : '');
}

const REFERENCE = String.raw`(?:[\w.-]{1,100}/[\w.-]{1,100})?#\d{1,9}\b|https?://\S{1,300}?/issues/\d{1,9}\b`;
const BLOCKED_BY = new RegExp(
  String.raw`(?<!\b(?:not|no longer) |~~)\b(?:blocked[ -]by|depends[ -]on)((?:(?:[\s,:;&*_-]|and\b|issues?\b){0,20}(?:${REFERENCE}))+)`,
  'gi',
);

/** What follows `Blocked by` and `Depends on`: `#4`, `acme/other#4` or an issue's address. */
export function blockersIn({ body, acceptance }: IssueText): string[] {
  const lines = splitLines(body);
  const marks = scanLines(lines);
  const prose = lines.filter((_, at) => marks[at] !== 'hidden');
  const text = [...prose, ...acceptance.map((item) => item.text)].join('\n');
  return [...text.matchAll(BLOCKED_BY)].flatMap(
    ([, list = '']) => list.match(new RegExp(REFERENCE, 'g')) ?? [],
  );
}
