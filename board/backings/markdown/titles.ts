// The first line of a card: its id, key and title, and in the lanes layout the `@name` and `#label`
// tags before or after the title.
import type { Card } from '../../model/card.js';
import { canonicalId } from '../../model/ids.js';
import { onFirstUse } from '../../model/remembering.js';
import { decodeInline, encodeInline, reference } from './escape.js';
import { type Shapes, isAccepted, readLeadingId } from './leading-id.js';
import { HEADING_END, hideMarkup } from './markup.js';
import { isFolded } from './shapes/folded.js';
import { readTokens } from './shapes/inline-fields.js';
import { NO_MARKS, readMarks } from './shapes/marks.js';
import {
  type ItemLine,
  type Range,
  headingText,
  isSpace,
  skipSpaces,
  textIn,
  trimmedRange,
} from './syntax.js';

export interface TitleLine {
  /** Null until a verb writes the derived id down. */
  readonly id: string | null;
  readonly alias: string | null;
  readonly key: string | null;
  /** Where the title is, with any tags around it. */
  readonly titleRange: Range;
}

export function isOwnId(id: string | null): boolean {
  return id?.startsWith('t_') ?? false;
}

const BLOCK_ID = /^[a-z0-9-]{1,80}$/i;
/** A subtask's id in Obsidian Kanban, which would take a bare one for the card's. */
const HIDDEN_ID = /%% \^([a-z0-9-]{1,80}) %%$/i;

/** A trailing Obsidian block id, and the text before it. */
export function splitBlockId(line: string, text: Range): { id: string | null; rest: Range } {
  const hidden =
    line.endsWith(' %%', text.end) &&
    HIDDEN_ID.exec(line.slice(Math.max(text.start, text.end - 100), text.end));
  if (hidden)
    return {
      id: canonicalId(hidden[1] ?? ''),
      rest: trimmedRange(line, text.start, text.end - hidden[0].length),
    };
  const caret = line.lastIndexOf('^', text.end);
  if (caret < text.start) return { id: null, rest: text };
  const id = line.slice(caret + 1, text.end);
  const standsAlone = caret === text.start || /\s/.test(line[caret - 1] ?? '');
  if (!standsAlone || !BLOCK_ID.test(id)) return { id: null, rest: text };
  return { id: canonicalId(id), rest: trimmedRange(line, text.start, caret) };
}

/**
 * Reads a heading, or else the line of this `item`. A leading id wins over a block id, except over
 * one of our own on an item.
 */
export function readCardTitle(line: string, item: ItemLine | undefined, shapes: Shapes): TitleLine {
  const whole = item ? trimmedRange(line, item.textAt) : headingText(line);
  const { id, rest } = splitBlockId(line, whole);
  const text = item ? rest : whole;
  const lead = item && isOwnId(id) ? null : readLeadingId(textIn(line, text));
  if (!isAccepted(lead, shapes)) return { id, alias: null, key: null, titleRange: rest };
  const titleRange = { start: text.start + lead.titleAt, end: text.end };
  return { id: lead.id, alias: lead.alias, key: null, titleRange };
}

/** Other leading ids in a subtask mostly refer to cards, so only ids like `t019.1` count. */
const SUBTASK_ID = /^(t\d{3,12}(?:\.\d{1,6}){1,6})(?:[ \t\u00a0]+|$)/;

export function readSubtaskTitle(line: string, item: ItemLine): TitleLine {
  const { id, rest } = splitBlockId(line, trimmedRange(line, item.textAt));
  const text = textIn(line, rest);
  const [dotted = '', leadingId] = (isOwnId(id) ? null : SUBTASK_ID.exec(text)) ?? [];
  const [lead = '', key] = /^(c\d{1,9})(?::?[ \t\u00a0]+|$)/.exec(text.slice(dotted.length)) ?? [];
  const titleRange = { start: rest.start + dotted.length + lead.length, end: rest.end };
  return { id: leadingId ?? id, alias: null, key: key ?? null, titleRange };
}

export interface TitleStyle {
  readonly strict: boolean;
  readonly isHeading: boolean;
  /** In the lanes layout, what else than tags the line is searched for. */
  readonly reads?: 'marks' | 'inline fields' | 'folds' | undefined;
}

const MARK_CHARACTERS = String.raw`^[\[XDW*]|:(?=[a-z_]+:)|~(?=~)|\p{Extended_Pictographic}|[✓☐🆔]|(?<=@)[{[]|<(?=[bB][rR])`;

/** Whether a title would lose some of its text to a mark, an inline field or a fold. */
function hasMarks(title: string, { reads }: TitleStyle): boolean {
  if (reads === undefined) return false;
  if (reads === 'marks') return readMarks(title, false).marks !== NO_MARKS;
  const isFold = reads === 'folds' && isFolded(title);
  return isFold || readTokens(title).tokens.length > 0 || readMarks(title, true).marks !== NO_MARKS;
}

/** The escaped text for a title. `old` is kept if it decodes to the same title. */
export function titleText(old: string, title: string, style: TitleStyle): string {
  if (decodeInline(old) === title) return old;
  const end = (style.isHeading ? HEADING_END : /(?<=(?:^|\s)#*)#$/).source;
  const isMarked =
    hasMarks(title, style) ||
    (style.strict && hasMarks(title, { ...style, reads: style.reads && 'marks' }));
  const hiding = (more: string): string =>
    encodeInline(title, new RegExp((style.strict ? `^.|[#^]|${end}` : end) + more, 'u'));
  if (!isMarked) return hiding('');
  const text = hiding(`|${MARK_CHARACTERS}`);
  // A mark that is a word is broken at its last letter.
  const isStillMarked = style.strict || hasMarks(text, style);
  return isStillMarked
    ? hiding(String.raw`|${MARK_CHARACTERS}|\((?=[^(]*\)$)|\p{L}(?=[^\p{L})]*$)`)
    : text;
}

/** The id as a title prefix; null if it would not be read back as one. */
function leadOf({ id, alias }: Card, afterId: string): string | null {
  const lead = `${alias === null ? '' : `${alias} `}${id}${isOwnId(id) ? ' —' : afterId.trimEnd()}`;
  return readLeadingId(lead)?.id === id ? lead : null;
}

function withWords(line: string, { titleRange }: TitleLine, words: (string | null)[]): string {
  const text = words.filter((word) => word !== null && word !== '').join(' ');
  if (text === textIn(line, titleRange)) return line;
  const [before, after] = [line.slice(0, titleRange.start), line.slice(titleRange.end)];
  const [left, right] = [/\S$/.test(before) ? ' ' : '', /^\S/.test(after) ? ' ' : ''];
  return before + left + text + right + after;
}

/** Puts the title's `text` in the line, with the card's id and key if the line lacks them. */
export function writeTitle(
  line: string,
  written: TitleLine,
  {
    card,
    text,
    kind,
    afterId = ' — ',
  }: {
    card: Card;
    text: string;
    kind: 'heading' | 'item' | 'subtask';
    afterId?: string | undefined;
  },
): string {
  if (kind !== 'subtask' && written.id !== null) {
    const { start, end } = written.titleRange;
    const followsBareId = start === end && text !== '' && /\w$/.test(line.slice(0, start));
    return withWords(line, written, [followsBareId ? '—' : null, text]);
  }
  const key = kind === 'subtask' && written.key === null ? card.key : null;
  if (written.id !== null) return withWords(line, written, [key, text]);
  let lead: string | null = null;
  if (kind === 'subtask') lead = SUBTASK_ID.test(card.id) ? card.id : null;
  else if (kind === 'heading' || !isOwnId(card.id) || card.alias !== null)
    lead = leadOf(card, afterId);
  const blockId = lead === null ? `^${card.id.replace(/^t_/, 't-')}` : null;
  return withWords(line, written, [lead, key, text, blockId]);
}

const MAX_TAG_LENGTH = 200;
/** As in Obsidian, a tag needs more than digits, so that `#42` stays text. */
const tagPattern = onFirstUse(
  () =>
    /^(?:#(?!\d+$)[\p{L}\p{N}_][\p{L}\p{M}\p{N}_/-]*|@[\p{L}\p{N}_](?:[\p{L}\p{M}\p{N}_.-]*[\p{L}\p{M}\p{N}_])?)$/u,
);

function isTag(word: string): boolean {
  return word.length <= MAX_TAG_LENGTH && tagPattern().test(word);
}

/** A tag has no escapes, so a name that needs one goes in a field. */
function fitsTag(word: string): boolean {
  return isTag(word) && hideMarkup(word, reference) === word;
}

function isMention(tag: string): boolean {
  return tag.trimStart().startsWith('@');
}

function nameIn(tag: string): string {
  return tag.trim().slice(1);
}

/** Each tag includes the spaces between it and the title, so the pieces join to the whole text. */
interface Tagged {
  readonly leading: readonly string[];
  readonly title: string;
  readonly trailing: readonly string[];
}

function endOfWord(text: string, from: number, step: 1 | -1): number {
  let at = from;
  while (at >= 0 && at < text.length && !isSpace(text[at])) at += step;
  return at;
}

function splitTags(text: string): Tagged {
  const [leading, trailing]: [string[], string[]] = [[], []];
  let [start, end] = [0, text.length];
  while (text[start] === '#' || text[start] === '@') {
    const wordEnd = endOfWord(text, start, 1);
    if (!isTag(text.slice(start, wordEnd))) break;
    // A title that is only tags stays the title.
    if (wordEnd === end) return { leading: [], title: text, trailing };
    const next = skipSpaces(text, wordEnd);
    leading.push(text.slice(start, next));
    start = next;
  }
  for (;;) {
    const wordStart = endOfWord(text, end - 1, -1) + 1;
    if (wordStart <= start || !isTag(text.slice(wordStart, end))) break;
    const previous = trimmedRange(text, start, wordStart).end;
    trailing.push(text.slice(previous, end));
    end = previous;
  }
  return { leading, title: text.slice(start, end), trailing: trailing.toReversed() };
}

type Tags = Pick<Card, 'assignee' | 'labels'>;

function meaningOf(tags: readonly string[]): Tags {
  const mention = tags.find(isMention);
  const labels = new Set(tags.filter((tag) => !isMention(tag)).map(nameIn));
  return { assignee: mention === undefined ? null : nameIn(mention), labels: [...labels] };
}

/** An assignee in a field overrides a mention. Labels from both are combined. */
function together(tags: Tags, fields: Tags): Tags {
  const labels = [...new Set([...tags.labels, ...fields.labels])];
  return { assignee: fields.assignee ?? tags.assignee, labels };
}

export function readTaggedTitle(text: string, fields: Tags): Tags & { title: string } {
  const { leading, title, trailing } = splitTags(text);
  const tags = [...leading, ...trailing];
  const { assignee, labels } = tags.length > 0 ? together(meaningOf(tags), fields) : fields;
  return { title: decodeInline(title), assignee, labels };
}

/** Keeps a title's own first and last words from being read as tags. */
function escapeTagWords(title: string): string {
  const hide = (text: string, at: number, end: number): string =>
    isTag(text.slice(at, end))
      ? text.slice(0, at) + reference(text.charAt(at)) + text.slice(at + 1)
      : text;
  const ended = hide(title, endOfWord(title, title.length - 1, -1) + 1, title.length);
  return hide(ended, 0, endOfWord(ended, 0, 1));
}

function startsWith(list: readonly string[], start: readonly string[]): boolean {
  return start.every((item, at) => list[at] === item);
}

/** The labels to write as tags. The rest go in a field, and are read after these. */
function labelsAsTags(card: Card, tags: Tags, fields: Tags): readonly string[] {
  const { labels } = together(tags, fields);
  if (labels.length === card.labels.length && startsWith(labels, card.labels)) return tags.labels;
  const [tagged, inField] = [new Set(tags.labels), new Set(fields.labels)];
  const first = card.labels.findIndex(
    (label) => !tagged.has(label) && (inField.has(label) || !fitsTag(`#${label}`)),
  );
  return first < 0 ? card.labels : card.labels.slice(0, first);
}

/** Changes `old` to give the card's title and tags. What tags cannot say is left in `fields`. */
export function writeTaggedTitle(
  old: string,
  card: Card,
  fields: Tags,
  style: TitleStyle,
): { text: string; fields: Tags } {
  const { leading, title, trailing } = splitTags(old);
  const words = titleText(title, card.title, style);
  if (words === '') return { text: '', fields: card };
  const tags = meaningOf([...leading, ...trailing]);
  const { assignee } = card;
  const fits = assignee === tags.assignee || fitsTag(`@${assignee}`);
  const isInField = assignee !== null && (fields.assignee !== null || !fits);
  const mention = isInField ? fields.assignee && tags.assignee : assignee;
  const labels = labelsAsTags(card, tags, fields);
  const wanted = new Set(labels);
  const staying = tags.labels.filter((label) => wanted.has(label));
  const kept = new Set(startsWith(labels, staying) ? staying : []);
  const update = (tag: string): string => {
    if (!isMention(tag)) return kept.has(nameIn(tag)) ? tag : '';
    if (mention === null) return '';
    return nameIn(tag) === tags.assignee ? tag.replace(/@\S+/, () => `@${mention}`) : tag;
  };
  const added = labels.slice(kept.size).map((label) => ` #${label}`);
  if (mention !== null && tags.assignee === null) added.unshift(` @${mention}`);
  const before = leading.map(update).join('');
  // With no tag before them any more, the title's first words could be read as an id or a box.
  const isExposed = style.strict && words === title && leading.length > 0 && before === '';
  const safe = isExposed ? words.replace(/^[^&]/u, reference) : words;
  const middle = safe === title && added.length === 0 ? title : escapeTagWords(safe);
  const inField = new Set(fields.labels);
  const rest =
    labels === tags.labels
      ? fields.labels
      : card.labels.filter((label) => !wanted.has(label) || inField.has(label));
  return {
    text: [before, middle, ...trailing.map(update), ...added].join(''),
    fields: { assignee: isInField ? assignee : null, labels: rest },
  };
}
