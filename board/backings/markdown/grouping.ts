// Groups a document's blocks into cards and prose. In the sections layout, a card is a heading that
// starts with an id or has a status under it. In the lanes layout, the survey says what is a card.
import { excerpt } from '../../model/text.js';
import { type Work, STRIDE, atOnce } from '../../model/work.js';
import { encodeLossless } from '../text-encoding.js';
import { type Block, headingOf, isWithin, linesOf, textOf } from './blocks.js';
import { type Form, cardPart } from './card-forms.js';
import { blocksOfText } from './cut.js';
import { type DocumentGroup, type LaneContext, OUTSIDE, readsAlike } from './lanes.js';
import { type Shapes, isAccepted } from './leading-id.js';
import { looseCheckboxes, warning } from './notes.js';
import { type Part, type Seat, newPart, partFinder } from './part.js';
import { scanLines } from './scan.js';
import { unframed } from './shapes/nested.js';
import { asLane, mappedStage } from './survey/find-lanes.js';
import type { Survey } from './survey/survey.js';
import { bareLinesIn, unreadLines } from './survey/unread.js';

export const DEFAULT_CARD_LEVEL = 2;

function startsCard(block: Block, shapes: Shapes): boolean {
  if (block.isPlainCard) return true;
  const heading = headingOf(block);
  return heading.hasStatus || isAccepted(heading.lead, shapes);
}

function prosePart(block: Block, cardLevel: number, isFirst: boolean): Part {
  const lines = linesOf([block]);
  const marks = scanLines(lines, isFirst);
  const notes = looseCheckboxes({ lines, marks }, { start: 0, end: lines.length }).concat(
    unreadLines(lines, isFirst),
  );
  const bare = isFirst && block.level === 1 ? bareLinesIn(block) : [];
  if (bare.length > 0 && asLane(block).name?.stage === 'todo') notes.push(...bare);
  if (block.level === cardLevel) {
    const message = `the heading "${excerpt(headingOf(block).text)}" is not a card; to make it one, put "status: todo" under it`;
    notes.unshift(warning('plain_heading', message));
  }
  return newPart([block], null, notes);
}

/** The group that is open at this heading. */
function groupAround(group: DocumentGroup | null, { level }: Block): DocumentGroup | null {
  let open = group;
  while (open && level > 0 && open.level >= level) open = open.parent;
  return open;
}

/** A heading that is no card is a group of the cards under it, unless it is the document's title. */
export function* groupSections(
  blocks: readonly Block[],
  context: LaneContext,
  previous: readonly Part[],
): Work<Part[]> {
  const { shapes } = context;
  const findOld = partFinder(previous, blocks);
  const cardLevel =
    blocks.findLast((block) => startsCard(block, shapes))?.level ?? DEFAULT_CARD_LEVEL;
  const continues = (block: Block | undefined, card: Block): boolean =>
    block !== undefined && isWithin(block, card) && !startsCard(block, shapes);
  const parts: Part[] = [];
  let group: DocumentGroup | null = null;
  let hasTitle = false;
  for (let next = 0, first = blocks[0]; first; first = blocks[next]) {
    const start = next;
    let part = findOld(start);
    group &&= groupAround(group, first);
    if (part?.written && !continues(blocks[start + part.blocks.length], first)) {
      next += part.blocks.length;
    } else if (startsCard(first, shapes)) {
      do next += 1;
      while (continues(blocks[next], first));
      part = cardPart(blocks.slice(start, next), null, context);
    } else {
      next += 1;
      part = prosePart(first, cardLevel, start === 0);
      const { level } = first;
      if (level > 1 || (level === 1 && hasTitle))
        group = { name: headingOf(first).bare, parent: group, lane: null, level, frame: '' };
    }
    hasTitle ||= first.level > 0;
    part.group = group;
    if (parts.push(part) % STRIDE === 0) yield;
  }
  return parts;
}

/** A rule with nothing after it, which separates cards or lanes and belongs to neither. */
export function isSeparator(block: Block | undefined): boolean {
  return block?.kind === 'rule' && !/[\r\n]/.test(textOf([block]).trim());
}

/** An empty checkbox is a placeholder. */
function isCheckboxCard(block: Block): boolean {
  const { text, hasBox } = headingOf(block);
  return hasBox && (text !== '' || linesOf([block]).slice(1).join('').trim() !== '');
}

/** The index after the last block of the card that starts at `start`. */
function endOfCard(
  blocks: readonly Block[],
  start: number,
  first: Block,
  { roles }: Pick<Survey, 'roles'>,
  context: LaneContext,
): number {
  let end = start + 1;
  if (first.level === 0) {
    while (first.kind === 'item' && !first.isInner && blocks[end]?.isInner) end += 1;
    return end;
  }
  for (let block = blocks[end]; block && isWithin(block, first); block = blocks[(end += 1)]) {
    if (
      block.kind === 'obsidian settings' ||
      (block.level > 0 && (roles.get(block) || mappedStage(block, context)))
    )
      break;
  }
  while (isSeparator(blocks[end - 1])) end -= 1;
  return end;
}

function fitsSeat({ lane, table }: Part, seat: Seat): boolean {
  return (
    !!lane && (lane === seat.lane || readsAlike(lane, seat.lane)) && table?.key === seat.table?.key
  );
}

/** A card is not parsed again if its blocks and its status are unchanged. `blocks` may leave out checkboxes. */
export function* groupInLanes(
  blocks: readonly Block[],
  survey: Survey,
  context: LaneContext,
  previous: readonly Part[],
): Work<Part[]> {
  const { seats, roles, notes } = survey;
  const findOld = partFinder(previous, blocks);
  const parts: Part[] = [];
  let seat: Seat = { lane: OUTSIDE.todo, group: null, table: null };
  for (let at = 0, first = blocks[0]; first; first = blocks[at]) {
    seat = seats.get(first) ?? seat;
    const role = roles.size > 0 ? roles.get(first) : undefined;
    const isCard =
      role !== false && (headingOf(first).hasBox ? isCheckboxCard(first) : role === true);
    const end = isCard ? endOfCard(blocks, at, first, survey, context) : at + 1;
    let part = findOld(at);
    if (
      part?.blocks.length !== end - at ||
      !!part.written !== isCard ||
      (isCard && !fitsSeat(part, seat))
    ) {
      const isText =
        first.kind !== 'row' && !first.isInner && !(first.kind === 'item' && role === false);
      part = isCard
        ? cardPart(blocks.slice(at, end), seat, context)
        : newPart([first], null, isText ? unreadLines(linesOf([first]), at === 0) : []);
    }
    part.lane = seat.lane;
    part.group = seat.group;
    part.table = seat.table;
    part.surveyNote = isCard ? null : (notes.get(first) ?? null);
    if (parts.push(part) % STRIDE === 0) yield;
    at = end;
  }
  return parts;
}

/** Parses a text as it will be read in this form. Undefined unless it is one card. */
export function cardAlone(
  text: string,
  { seat, frame }: Form,
  context: LaneContext,
): Part | undefined {
  const blocks = blocksOfText(unframed(text, frame), context.layout);
  const [first] = blocks;
  if (!first || !seat) {
    const [part, another] = atOnce(groupSections(blocks, context, []));
    return another ? undefined : part;
  }
  if (seat.table)
    return blocks.length === 1
      ? cardPart([{ ...first, kind: 'row', isInner: !/^\s*\|/.test(text) }], seat, context)
      : undefined;
  const ids = new Map(
    blocks
      .slice(1)
      .map((block) => [
        block,
        block.level > 0 && isAccepted(headingOf(block).lead, context.shapes),
      ]),
  );
  const isWhole = endOfCard(blocks, 0, first, { roles: ids }, context) === blocks.length;
  if (!isWhole || (first.kind !== 'item' && first.level === 0) || mappedStage(first, context))
    return undefined;
  if (frame === '') return cardPart(blocks, seat, context);
  const buffer = encodeLossless(text);
  const lineCount = blocks.reduce((count, block) => count + block.lineCount, 0);
  return cardPart(
    [{ ...first, buffer, length: buffer.length, lineCount, isInner: true, heading: undefined }],
    seat,
    context,
  );
}
