// A short cut for cards in the plainest form, which halves the time to load a big board.
// `readSection` is the definition, and a property test holds the two to the same answers.
import { type AcceptanceItem, BLANK_CARD, type Comment } from '../../model/card.js';
import { instantOf, readDate } from '../../model/dates.js';
import { stageOf } from '../../model/vocabulary.js';
import { readFieldLine } from './field-line.js';
import type { WrittenFamily } from './read-card.js';
import { type CardDraft, applyStage, readKnownField } from './read-fields.js';

const MAX_CHARACTERS = 8192;

/** The rest of a line that holds no escape and does not end in a space. */
const REST = String.raw`[^\r\n\\&]*(?<!\s)\n`;
/** Starts with a letter, so it is no heading, list, fence or rule. */
const PROSE = String.raw`(?:[A-Za-z][^\r\n\\&:]*(?<!\s)\n+)*`;
const PLAIN_CARD = new RegExp(
  String.raw`^#{1,5} (t_[0-9a-f]{6,12}) — (\w${REST})(?<!#\n)` +
    String.raw`((?:\n*[A-Za-z][A-Za-z ]{0,20}: (?=\S)${REST})*)\n*(${PROSE})` +
    String.raw`(?:#{2,6} Acceptance\n+((?:- \[[ x]\] \w${REST})+)\n*)?` +
    String.raw`(?:#{2,6} Result\n+(${PROSE}))?` +
    String.raw`(?:#{2,6} Comments\n+((?:- [\d-]{10}T[\d:]{8}Z \w[\w .-]{0,40}: \w${REST})+)\n*)?$`,
);
const NO_NOTES = [] as const;

function linesIn(text: string): string[] {
  return text === '' ? [] : text.slice(0, -1).split('\n');
}

function criterionOf(line: string): AcceptanceItem {
  return { text: line.slice('- [ ] '.length), done: line.startsWith('- [x]') };
}

function commentOf(line: string): Comment | null {
  const authorAt = line.indexOf(' ', 2) + 1;
  const colon = line.indexOf(':', authorAt);
  const time = readDate(line.slice(2, authorAt - 1));
  if ('problem' in time) return null;
  const author = line.slice(authorAt, colon);
  return { author, body: line.slice(colon + 2), createdAt: instantOf(time.value) };
}

/** Gives the line of the blockers, 0 without one, or null if a field needs a closer look. */
function readPlainFields(card: CardDraft, lines: readonly string[]): number | null {
  const seen: string[] = [];
  let blockersAt = 0;
  let status = 'todo';
  for (let at = 0; at < lines.length; at += 1) {
    if (lines[at] === '') continue;
    const field = readFieldLine(lines[at] ?? '');
    if (!field?.name || seen.includes(field.name)) return null;
    seen.push(field.name);
    if (field.name === 'blockedBy') blockersAt = at + 1;
    if (field.name === 'status') status = field.value;
    else if (readKnownField(card, field.name, field.value) !== undefined) return null;
  }
  const stage = stageOf(status);
  if (!stage) return null;
  applyStage(card, stage);
  return blockersAt;
}

/** Null for a card that is in any other form, or has anything to report. */
export function readPlainSection(text: string): WrittenFamily | null {
  const match = text.length <= MAX_CHARACTERS ? PLAIN_CARD.exec(text) : null;
  if (!match) return null;
  const [, id = '', title = '', fields = '', body = '', acceptance, result, comments] = match;
  const card: CardDraft = { ...BLANK_CARD };
  const blockersAt = readPlainFields(card, linesIn(fields));
  if (blockersAt === null) return null;
  card.id = id;
  card.title = title.trimEnd();
  card.body = body.trimEnd();
  if (acceptance) card.acceptance = linesIn(acceptance).map(criterionOf);
  if (result) card.result = result.trimEnd();
  if (comments) {
    const read = linesIn(comments).map(commentOf);
    if (!read.every((comment) => comment !== null)) return null;
    card.comments = read;
  }
  return { members: [{ card, at: 0, blockersAt }], notes: NO_NOTES };
}
