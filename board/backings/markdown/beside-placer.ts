// Puts a card right beside another, in either layout. It joins that card's group, and takes its
// indentation or the level of its heading.
import type { Card } from '../../model/card.js';
import { WorkflowError } from '../../model/errors.js';
import { grouped } from '../../model/grouped.js';
import { derivedId } from '../../model/ids.js';
import type { Side } from '../../model/placement.js';
import { type Work, chunksOf } from '../../model/work.js';
import { firstLineIn, headingOf, textOf } from './blocks.js';
import { frameAt } from './card-forms.js';
import type { Catalog, Place } from './catalog.js';
import type { Document } from './document.js';
import { cardAlone } from './grouping.js';
import { atLevel } from './heading-level.js';
import { amongOnly, areInOneList, moveInList } from './list-edits.js';
import { type Part, levelOf, seatOf } from './part.js';
import { type Change, type Placer, type Plan, type Rewrite, conflictError } from './placer.js';
import { frameOf, framed, unframed } from './shapes/nested.js';

function shapeOf(part: Part): string {
  return part.table ? 'a row' : levelOf(part) > 0 ? 'a heading' : 'a list item';
}

/** A list item under a heading card would be its subtask, and a row has no text that a list could take. */
function requireSameShape(card: Card, part: Part, anchor: Card, other: Part): void {
  const [own, theirs] = [shapeOf(part), shapeOf(other)];
  if (own === theirs && part.table?.key === other.table?.key) return;
  const what = own === theirs ? 'in a table with other columns' : theirs;
  const message = `${card.id} is ${own} and ${anchor.id} is ${what}, so one cannot stand beside the other`;
  throw new WorkflowError('unwritable', message, `Name ${own} like it, or move it by hand.`);
}

/** The indentation of an item that is inside nothing. */
function marginOf({ blocks: [block] }: Part): string {
  return block?.kind === 'item' && !block.isInner ? frameOf(firstLineIn(block)) : '';
}

/** The card's text, without a frame, as it has to be beside `anchor`. */
function textBeside(part: Part, anchor: Part): string {
  const text = unframed(textOf(part.blocks), frameAt(part.blocks[0]));
  if (levelOf(part) !== levelOf(anchor)) return atLevel(text, levelOf(part), levelOf(anchor));
  const [own, theirs] = [marginOf(part), marginOf(anchor)];
  return own === theirs ? text : framed(unframed(text, own), theirs);
}

/** Whether only plain checkboxes stand from one to the other. Kiro's numbered ones are a sign of its files. */
function isAmongBoxes({ parts }: Document, one: Part, other: Part): boolean {
  const isBox = ({ written, blocks: [block] }: Part): boolean =>
    !!written && !!block && !block.isInner && headingOf(block).hasBox;
  if (!isBox(one) || !isBox(other)) return false;
  const ends = [parts.indexOf(one), parts.indexOf(other)];
  if (ends.includes(-1) || one.lane?.dash || /^\d/.test(one.family?.[0].title ?? '')) return false;
  return parts.slice(Math.min(...ends), Math.max(...ends) + 1).every(isBox);
}

const [FEW_MOVES, MOVES_PER_PASS] = [16, 256];

export class BesidePlacer implements Placer {
  /** The new part of each card that has been planned, by its old one. */
  private readonly newer = new Map<Part, Part>();
  private readonly moves = new Map<Part, { side: Side; anchor: Part }>();

  constructor(
    private readonly catalog: Catalog,
    private readonly conflicted: ReadonlyMap<Part, number>,
  ) {}

  plan({ after: [card], beside }: Change, from: Place | null): Plan {
    const { catalog } = this;
    const there = beside && catalog.placeOf(catalog.cards.familyOf(beside.anchor));
    if (!from || !beside || there?.document !== from.document)
      throw new Error('a card can go only beside one in its own document');
    const { document: to, part: old } = from;
    const conflict = this.conflicted.get(there.part);
    if (conflict !== undefined) throw conflictError(beside.anchor.id, to, conflict);
    const anchor = this.newer.get(there.part) ?? there.part;
    requireSameShape(card, old, beside.anchor, anchor);
    const form = { seat: seatOf(anchor), frame: frameAt(anchor.blocks[0]) };
    const read = (text: string): Part | undefined => {
      const part = cardAlone(text, form, catalog.contextOf(to));
      // An unclosed fence must not move: a later card's fence could close it.
      const isOpen = part?.notes.some(({ code }) => code === 'unclosed_block');
      if (!part || isOpen || levelOf(part) !== levelOf(anchor)) return undefined;
      part.group = anchor.group;
      this.newer.set(old, part);
      return part;
    };
    this.moves.set(old, { side: beside.side, anchor });
    const isUnedited = this.readsTheSame(card, from, anchor);
    return {
      to,
      form,
      read,
      isInPlace: false,
      isAfresh: false,
      isItem: form.seat !== null && levelOf(old) === 0,
      original: textBeside(old, anchor),
      unedited: isUnedited ? textOf(old.blocks) : undefined,
      keepsSurvey: isUnedited && isAmongBoxes(to, old, anchor),
    };
  }

  /** Each card leaves as it is put in, so that the next one finds the blank lines as they then are. */
  takeOut(): void {}

  *putIn(arrivals: readonly Rewrite[]): Work {
    for (const [document, own] of grouped(arrivals, ({ to }) => to)) {
      for (const some of chunksOf(own, MOVES_PER_PASS)) {
        const moves = some.map(({ from, part }) => {
          const move = from && this.moves.get(from.part);
          if (!move) throw new Error('a card was written for no place');
          return { ...move, old: from.part, part };
        });
        const moveAll = (): void => {
          for (const { old, part, side, anchor } of moves)
            moveInList(document, old, part, side, anchor);
        };
        if (own.length <= FEW_MOVES) moveAll();
        else
          amongOnly(document, new Set(moves.flatMap(({ old, anchor }) => [old, anchor])), moveAll);
        yield;
      }
    }
  }

  /** Whether the lines can move as they are. Otherwise the card gets its id written, as by any verb. */
  private readsTheSame(card: Card, { document, part }: Place, anchor: Part): boolean {
    const styleOf = (each: Part): string =>
      each.blocks
        .slice(0, 1)
        .map(
          (block) =>
            `${block.level}|${frameAt(block)}|${marginOf(each)}|${headingOf(block).hasBox}`,
        )
        .join();
    if (!areInOneList(part, anchor) || styleOf(part) !== styleOf(anchor)) return false;
    return part.written?.members[0].card.id !== '' || !this.goesByPlace(card, document, part);
  }

  /** Cards with one title get their ids in the order in which they stand, and running numbers make cards. */
  private goesByPlace({ id, title }: Card, { survey }: Document, { written }: Part): boolean {
    const seed = written?.members[0].seed ?? title;
    const hasTwin =
      id !== derivedId(null, seed, 0) || !!this.catalog.cards.get(derivedId(null, seed, 1));
    return hasTwin || (survey?.guessed.includes('numbers') ?? false);
  }
}
