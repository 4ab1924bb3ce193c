// The sections layout: a card is a heading that starts with an id or has a status under it.
import { type Block, linesOf, textOf } from './blocks.js';
import { headingOf } from './headings.js';
import { isAccepted } from './leading-id.js';
import { type Note, looseCheckbox, plainHeading } from './notes.js';
import { KnownParts, type Part, hasBlocks, newPart } from './part.js';
import { readPlainSection } from './plain-card.js';
import { readSection } from './read-card.js';
import { scanLines } from './scan.js';
import { groupNamed } from './sub-sections.js';

export const DEFAULT_CARD_LEVEL = 2;

function startsCard(block: Block, shapes: ReadonlySet<string>): boolean {
  const heading = headingOf(block);
  return heading.hasStatus || isAccepted(heading.lead, shapes);
}

function cardPart(blocks: readonly Block[], shapes: ReadonlySet<string>): Part {
  const written = readPlainSection(textOf(blocks)) ?? readSection(linesOf(blocks), shapes);
  return newPart(blocks, written, written.notes);
}

function prosePart(block: Block, cardLevel: number, isFirst: boolean): Part {
  const lines = linesOf([block]);
  const notes: Note[] = block.level === cardLevel ? [plainHeading(headingOf(block).text)] : [];
  for (const [at, mark] of scanLines(lines, isFirst).entries()) {
    const note = mark === 'item' ? looseCheckbox(lines[at] ?? '', at, 'warning') : null;
    if (note) notes.push(note);
  }
  return newPart([block], null, notes);
}

/** Groups blocks into parts. A card whose blocks are all the same as before is not read again. */
export function groupSections(
  blocks: readonly Block[],
  shapes: ReadonlySet<string>,
  previous: readonly Part[],
): Part[] {
  const known = new KnownParts(previous);
  const cardLevel =
    blocks.findLast((block) => startsCard(block, shapes))?.level ?? DEFAULT_CARD_LEVEL;
  const parts: Part[] = [];
  let next = 0;
  for (let first = blocks[0]; first; first = blocks[next]) {
    const start = next;
    next += 1;
    if (!startsCard(first, shapes)) {
      parts.push(prosePart(first, cardLevel, start === 0));
      continue;
    }
    while (continuesCard(blocks[next], first, shapes)) next += 1;
    const own = blocks.slice(start, next);
    const old = known.startingWith(first);
    parts.push(hasBlocks(old, own) && old.written ? old : cardPart(own, shapes));
  }
  return parts;
}

/** Nothing is deeper than level six, so there a sub-section has the level of its card. */
export function isWithin(block: Block, heading: Block): boolean {
  if (block.level === 0 || block.level > heading.level) return true;
  return block.level === 6 && groupNamed(headingOf(block).text) !== undefined;
}

function continuesCard(
  block: Block | undefined,
  card: Block,
  shapes: ReadonlySet<string>,
): boolean {
  return block !== undefined && !startsCard(block, shapes) && isWithin(block, card);
}
