// Settles the edits that concern no other card, so that a merge can fold those cards too. Without
// this, one side's change to every fourth card has all three versions of the board read and held.
import { isDeepStrictEqual } from 'node:util';
import { type Work, forEach } from '../../../model/work.js';
import { SIDES, type Side, each } from '../../merge/versions.js';
import { type Block, bytesOf, firstLineIn, settingsIn } from '../blocks.js';
import { cardPart } from '../card-forms.js';
import { contextFor } from '../context.js';
import type { LaneContext } from '../lanes.js';
import type { FixedLayout } from '../settings.js';
import { type CutFile, GONE } from './cut-versions.js';
import { foldedRanges, surelyStartsCard } from './folds.js';

/** What ties the card that starts with this block, and its subtasks, to other cards. */
function tiesOf(block: Block, context: LaneContext): string {
  const members = cardPart([{ ...block }], null, context).written?.members ?? [];
  return JSON.stringify(members.map(({ card }) => [card.id, card.title, card.key, card.blockedBy]));
}

/** Only a card's first block counts, so that two sides cannot each have a plain edit to one card. */
function isPlainEdit(old: Block, now: Block, context: LaneContext): boolean {
  const isCard = (block: Block): boolean => !block.settings && surelyStartsCard(block, 'sections');
  return isCard(old) && isCard(now) && tiesOf(old, context) === tiesOf(now, context);
}

function startAlike(old: Block, now: Block): boolean {
  const isSound = old.flaws.length + now.flaws.length === 0;
  return isSound && old.level === now.level && firstLineIn(old) === firstLineIn(now);
}

/**
 * The side's places, with those of the blocks that are equal or plainly edited where they stood.
 * It adds the edited ones to `edits`, by their index in the base.
 */
function* placesWithEdits(
  { blocks, places: known }: CutFile,
  side: Side,
  context: LaneContext,
  edits: Map<number, Block>,
): Work<Int32Array> {
  const places = known[side].slice();
  const isTaken = new Uint8Array(blocks[side].length);
  for (const place of places) if (place !== GONE) isTaken[place] = 1;
  let next = 0;
  yield* forEach(blocks.base, (old, at) => {
    const place = places[at] ?? GONE;
    if (place !== GONE) return void (next = place + 1);
    const now = blocks[side][next];
    if (!now || isTaken[next] || !startAlike(old, now)) return;
    if (bytesOf(old).equals(bytesOf(now))) places[at] = next;
    else if (!edits.has(at) && isPlainEdit(old, now, context)) {
      places[at] = next;
      edits.set(at, now);
    }
    isTaken[next] = 1;
    next += 1;
  });
  return places;
}

/**
 * The file as if all three versions had each plain edit: one that a side made to a card's fields or
 * text, among cards that the other side did not move, and that changes no title, subtask or link.
 */
export function* withPlainEdits(file: CutFile, options: FixedLayout): Work<CutFile> {
  // In a lane, a card's status depends on its place too. And settings change how a card is read.
  if (options.layout !== 'sections') return file;
  const settings = each(file.blocks, settingsIn);
  if (SIDES.some((side) => !isDeepStrictEqual(settings[side], settings.base))) return file;
  const { context } = contextFor([], options);
  const edits = new Map<number, Block>();
  const found = {
    ours: yield* placesWithEdits(file, 'ours', context, edits),
    theirs: yield* placesWithEdits(file, 'theirs', context, edits),
  };
  if (edits.size === 0) return file;
  const blocks = each(file.blocks, (list) => [...list]);
  const places = { ours: file.places.ours.slice(), theirs: file.places.theirs.slice() };
  for (const { start, end } of foldedRanges({ ...file, places: found }, 'sections')) {
    for (const [offset, old] of file.blocks.base.slice(start, end).entries()) {
      const at = start + offset;
      const block = (blocks.base[at] = edits.get(at) ?? old);
      for (const side of SIDES) blocks[side][(places[side][at] = found[side][at] ?? GONE)] = block;
    }
  }
  return { ...file, blocks, places };
}
