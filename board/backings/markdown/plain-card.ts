// A fast path for cards in the plainest form. On 10,000 cards it saves two fifths of the CPU time
// of a cold load in the sections layout, and a quarter of that of a `show` that starts the owner.
// The full parser has no single hot spot to fix instead. `readCard` defines the format, and
// property tests compare this with it.
import { type AcceptanceItem, BLANK_CARD, type Comment } from '../../model/card.js';
import { instantOf, readDate } from '../../model/dates.js';
import { fieldNamed, misspelledKey } from '../../model/field-keys.js';
import { type PropertyField, isProperty } from '../../model/fields.js';
import type { Lane } from '../../model/lanes.js';
import { remembering } from '../../model/remembering.js';
import { answerOnLine } from '../../model/typed-answers.js';
import { lettersOf, stageOf } from '../../model/vocabulary.js';
import { type Block, DASH_BYTES, textOf } from './blocks.js';
import { laneNamedBy } from './lane-words.js';
import type { DocumentLane, LaneContext } from './lanes.js';
import {
  type CardDraft,
  type WrittenFamily,
  applyStage,
  readKnownField,
  readTitle,
} from './read-card.js';
import { stageInLane } from './read-status.js';
import { readFirstLine } from './shapes/first-line.js';
import { readTextOrUrl } from './field-values.js';
import { WORDS_FOR_DAY } from './shapes/inline-fields.js';
import { groupNamed, readItemLine } from './syntax.js';
import { readCardTitle } from './titles.js';

const MAX_CHARACTERS = 8192;

/** The rest of a line that holds no escape and does not end in a space. */
const REST = String.raw`[^\r\n\\&]*(?<!\s)\n`;
/** Starts with a letter, so it is no heading, list, fence or rule. */
const PROSE = String.raw`(?:[A-Za-z][^\r\n\\&:]*(?<!\s)\n+)*`;
const COMMENT = String.raw`- [\d-]{10}T[\d:]{8}Z \w[\w .-]{0,40}: \w${REST}`;
/** Matches the bytes before the title. */
const PLAIN_LEAD = new RegExp(`^#{1,5} (t_[0-9a-f]{6,12}) ${DASH_BYTES} `);
const MAX_LEAD_BYTES = 25;
const PLAIN_CARD = new RegExp(
  String.raw`^(\w${REST})(?<!#\n)` +
    String.raw`((?:\n*[A-Za-z][A-Za-z ]{0,20}: (?=\S)${REST})*)\n*(${PROSE})` +
    String.raw`(?:#{2,6} Acceptance\n+((?:- \[[ x]\] \w${REST})+)\n*)?` +
    String.raw`(?:#{2,6} Result\n+(${PROSE}))?` +
    String.raw`(?:#{2,6} Comments\n+((?:${COMMENT})+)\n*)?$`,
);
const PLAIN_ITEM = new RegExp(
  String.raw`^([-*+] \[[ x]\] [^\r\n]*)\n((?: {2}- [A-Za-z][A-Za-z ]{0,20}: (?=\S)${REST})*)\n*(?!\n)` +
    String.raw`((?:(?<=\n\n|^[^\n]*\n)(?: {2}[A-Za-z][^\r\n\\&:]*(?<!\s)\n+(?!\n))+)?)` +
    String.raw`(?: {2}- Result: (\w${REST}))?(?: {2}- Comments\n((?: {4}${COMMENT})+))?\n*$`,
);
const ONE_ID = /^t_[0-9a-f]{6,12}$/;
const NO_NOTES = [] as const;

/** A status and blockers are as written; any other value is as the card holds it. */
type PlainField =
  | { readonly name: 'own'; readonly key: string; readonly value: string }
  | { readonly name: 'status'; readonly value: string }
  | { readonly name: 'blockedBy'; readonly value: string }
  | { readonly name: Exclude<PropertyField, 'status' | 'blockedBy'>; readonly value: unknown };

function linesIn(text: string, indent: number = 0): string[] {
  const lines = text === '' ? [] : text.slice(0, -1).split('\n');
  return indent === 0 ? lines : lines.map((line) => line.slice(indent));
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

/** Says whether all of them could be read. */
function readPlainComments(card: CardDraft, lines: readonly string[]): boolean {
  const comments = lines.map(commentOf);
  if (!comments.every((comment) => comment !== null)) return false;
  card.comments = comments;
  return true;
}

/** Null for a line that needs the full parser. */
const readPlainField = remembering((line): PlainField | null => {
  const colon = line.indexOf(':');
  const key = line.slice(0, colon);
  const value = line.slice(colon + 2);
  if (key.endsWith(' ')) return null;
  const name = fieldNamed(key);
  if (!isProperty(name)) {
    const isPlain = !misspelledKey(key) && !groupNamed(key) && answerOnLine(line) === null;
    return isPlain ? { name: 'own', key, value: readTextOrUrl(value) } : null;
  }
  if (name === 'status' || name === 'blockedBy') return { name, value };
  const card: CardDraft = { ...BLANK_CARD };
  return readKnownField(card, name, value) === undefined ? { name, value: card[name] } : null;
});

/** Null if a field needs the full parser. `blockersAt` is 0 for a card with no blockers. */
function readPlainFields(
  card: CardDraft,
  lines: readonly string[],
): { blockersAt: number; status: string | null } | null {
  const seen: string[] = [];
  let blockersAt = 0;
  let status: string | null = null;
  for (let at = 0; at < lines.length; at += 1) {
    if (lines[at] === '') continue;
    const field = readPlainField(lines[at] ?? '');
    if (field?.name === 'own') {
      // A paragraph that starts with such a key is the body.
      if (!lines[at - 1] || Object.hasOwn(card.fields, field.key)) return null;
      card.fields = { ...card.fields, [field.key]: field.value };
      continue;
    }
    if (!field || seen.includes(field.name)) return null;
    seen.push(field.name);
    if (field.name === 'status') {
      status = field.value;
    } else if (field.name === 'blockedBy') {
      blockersAt = at + 1;
      if (ONE_ID.test(field.value)) card.blockedBy = [field.value];
      else readKnownField(card, field.name, field.value);
    } else {
      (card as Record<PropertyField, unknown>)[field.name] = field.value;
    }
  }
  return { blockersAt, status };
}

/** Null for a card that is in any other form, or has anything to report. */
export function readPlainSection(
  blocks: readonly Block[],
  defined: readonly Lane[] = [],
): WrittenFamily | null {
  const first = blocks[0];
  const lead =
    first &&
    PLAIN_LEAD.exec(first.buffer.toString('latin1', first.start, first.start + MAX_LEAD_BYTES));
  if (!lead) return null;
  // With the dash in it, V8 would keep the text, and all that is cut from it, at two bytes a character.
  const text = textOf(blocks, lead[0].length);
  const match = text.length <= MAX_CHARACTERS ? PLAIN_CARD.exec(text) : null;
  if (!match) return null;
  // By index, since array destructuring is slow until V8 has optimised the code.
  const { 1: title = '', 2: fields = '', 3: body = '' } = match;
  const { 4: acceptance, 5: result, 6: comments } = match;
  const card: CardDraft = { ...BLANK_CARD };
  const read = readPlainFields(card, linesIn(fields));
  const word = read?.status ?? '';
  const stage = stageOf(word);
  // These two words say something of the whole file.
  if (!read || !stage || (word !== stage && /^(?:draft|ready)$/.test(lettersOf(word)))) return null;
  if (word !== stage && laneNamedBy(defined, word, stage)) return null;
  applyStage(card, stage);
  card.id = lead[1] ?? '';
  card.title = title.trimEnd();
  card.body = body.trimEnd();
  if (acceptance) card.acceptance = linesIn(acceptance).map(criterionOf);
  if (result) card.result = result.trimEnd();
  if (comments && !readPlainComments(card, linesIn(comments))) return null;
  return { members: [{ card, at: 0, blockersAt: read.blockersAt }], notes: NO_NOTES };
}

/** As `readPlainSection`, for a card that is a list item. */
export function readPlainItem(
  text: string,
  lane: DocumentLane,
  { shapes }: LaneContext,
): WrittenFamily | null {
  const match = text.length <= MAX_CHARACTERS ? PLAIN_ITEM.exec(text) : null;
  const [, line = '', fields = '', body = '', result, comments] = match ?? [];
  const item = readItemLine(line);
  if (!item || readFirstLine(line, item).bare !== line || WORDS_FOR_DAY.test(line)) return null;
  const card: CardDraft = { ...BLANK_CARD };
  const read = readPlainFields(card, linesIn(fields, 4));
  if (read?.status !== null) return null;
  applyStage(
    card,
    stageInLane(lane, {
      box: item.box,
      marked: item.box === 'x' ? 'done' : undefined,
      written: undefined,
    }),
  );
  card.archived = lane.stage === 'archived';
  readTitle(card, line, readCardTitle(line, item, shapes), 'lanes');
  card.body = body.slice(2).replaceAll('\n  ', '\n').trimEnd();
  if (result) card.result = result.trimEnd();
  if (comments && !readPlainComments(card, linesIn(comments, 4))) return null;
  return { members: [{ card, at: 0, blockersAt: read.blockersAt }], notes: NO_NOTES };
}
