// The texts that cross over: a card's as a pull request, and the forge's as a comment for a brief.
import type { Card } from '../../model/card.js';
import { readableOutput } from '../../model/terminal-text.js';
import { excerpt, splitLines } from '../../model/text.js';
import type { Check, Issue, Pull, Review } from '../forge.js';
import { withMarker } from '../markers.js';
import type { Faults } from './decide.js';

/** GitHub takes a title of 256 characters and a description of 65,536. */
const LONGEST_TITLE = 240;
const LONGEST_PART = 25_000;
const LONGEST_QUOTE = 4000;
const LONGEST_FEEDBACK = 60_000;
const MOST_FILES = 50;

/** A word that makes a forge close or reopen the issue that follows it. */
const KEYWORD =
  /\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|reopen(?:s|ed)?)[\s:*_]{1,20})(?=[[<(]?(?:[#!]\d|GH-\d|[\w.-]{1,100}\/[\w.-]{1,100}[#!]\d|https?:\S{1,300}\/(?:issues|pulls?)\/\d))/gi;

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

/** A card's text, which can then neither close an issue nor hide or forge the marker. */
function asData(text: string): string {
  return cut(text, LONGEST_PART).replaceAll(KEYWORD, '$1issue ').replaceAll('<!--', '&lt;!--');
}

export function markerOf(board: string, { id }: Card): string {
  return `card ${encodeURIComponent(board)}/${encodeURIComponent(id)}`;
}

export function titleOf({ id, title }: Card): string {
  return excerpt(asData(title), LONGEST_TITLE).trim() || id;
}

/** The link has no closing word, since the card closes its issue. */
export function descriptionOf(
  board: string,
  card: Card,
  issue: Pick<Issue, 'number' | 'url'> | null,
): string {
  const items = card.acceptance.map(({ text, done }) => `- [${done ? 'x' : ' '}] ${text}`);
  const parts = [
    asData(card.result ?? ''),
    items.length > 0 && `## Acceptance\n\n${asData(items.join('\n'))}`,
    issue && `Issue: #${issue.number} (${issue.url})`,
    `Card: \`${asData(card.id)}\``,
  ];
  return withMarker(parts.filter(Boolean).join('\n\n'), markerOf(board, card));
}

function quoted(text: string): string {
  const plain = cut(readableOutput(splitLines(text).join('\n')).trim(), LONGEST_QUOTE);
  return plain.replaceAll(/^/gm, '> ').replaceAll(/ +$/gm, '');
}

function oneLine(text: string): string {
  return excerpt(readableOutput(text), 300);
}

function aboutCheck({ name, text, url }: Check): string[] {
  const lead = `The check "${oneLine(name)}" failed${url ? ` (${oneLine(url)})` : ''}`;
  return text.trim() ? [`${lead}:`, quoted(text)] : [`${lead}.`];
}

function aboutReview({ author, body, comments }: Review): string[] {
  const lead = `${oneLine(author)} asked for changes`;
  return [
    ...(body.trim() ? [`${lead}:`, quoted(body)] : [`${lead}.`]),
    ...comments.flatMap(({ path, line, body: text }) => [
      `On ${oneLine(path)}${line === null ? '' : `:${line}`}:`,
      quoted(text),
    ]),
  ];
}

function aboutConflict({ base }: Pull, files: readonly string[]): string {
  const named = files.slice(0, MOST_FILES).map((file) => JSON.stringify(file));
  const where = named.length > 0 ? `, in ${named.join(', ')}` : '';
  return `It has a conflict with ${oneLine(base)}${where}. Merge the remote's ${oneLine(base)}, which is fetched for you, and resolve that.`;
}

/** The comment with which a card goes back to its worker. */
export function feedbackOn(pull: Pull, faults: Faults, files: readonly string[]): string {
  const found = [
    ...(faults.hasConflict ? [aboutConflict(pull, files)] : []),
    ...faults.checks.flatMap(aboutCheck),
    ...faults.reviews.flatMap(aboutReview),
  ];
  return [
    `Pull request #${pull.number} needs more work, at ${pull.head.slice(0, 12)}.`,
    cut(found.join('\n\n'), LONGEST_FEEDBACK),
    'Commit the changes and complete the card again. They are pushed to the same pull request.',
  ].join('\n\n');
}
