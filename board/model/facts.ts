// What writes changed, part by part.
import { differingParts, partsOf } from './card-parts.js';
import type { Card } from './card.js';

/** The part that records a card's creation or removal. Its value is the card. */
export const WHOLE_CARD = 'card';
/** The part that says where a lanes board shows a card. */
export const LANE = 'lane';

/** The part that says that a derived id has been written into the file. */
export const PINNED = 'pinned';

/** Two facts are about a whole write, and only `undo` reads them: its `FormerPlace`s, and its files. */
export const PLACES = 'places';
export const TEXTS = 'texts';
/** So is the `FormerNotes` of a card. */
export const NOTES = 'notes';

/** The prose under a card's Acceptance heading, before and after a write. */
export interface FormerNotes {
  readonly id: string;
  readonly before: string;
  readonly after: string;
}

/** Where a card stood before it moved. */
export interface FormerPlace {
  readonly id: string;
  /** As they are written in the file, if they are. */
  readonly lane: string | null;
  readonly groups: readonly string[];
  /** The ids of the cards around it, nearest first. */
  readonly above: readonly string[];
  readonly below: readonly string[];
}

export function aboutWrite(part: string, before: unknown): Fact {
  return { card: '', family: '', part, before, after: null };
}

export function isAboutCard({ card }: Fact): boolean {
  return card !== '';
}

export interface Fact {
  readonly card: string;
  /** The id of its top-level card. */
  readonly family: string;
  readonly part: string;
  /** Null for what is absent. */
  readonly before: unknown;
  readonly after: unknown;
}

export interface LoggedFact extends Fact {
  /** Rises with each write. */
  readonly write: number;
  /** Null for the person who edits the files here. */
  readonly author: string | null;
}

/** Writes that a save overwrote. `base` is the card before them, and `wrote` the card after. */
export interface Loss {
  readonly id: string;
  readonly base: Card | null;
  readonly wrote: Card | null;
}

export function factsOf(before: Card | undefined, after: Card | undefined): Fact[] {
  const either = after ?? before;
  if (!either || before === after) return [];
  const [card, family] = [either.id, either.subtaskOf ?? either.id];
  if (!before || !after) {
    return [{ card, family, part: WHOLE_CARD, before: before ?? null, after: after ?? null }];
  }
  const [was, is] = [partsOf(before, after), partsOf(after, before)];
  return differingParts(was, is).map((part) => ({
    card,
    family,
    part,
    before: was.get(part) ?? null,
    after: is.get(part) ?? null,
  }));
}

/** As `factsOf`, with the comments that a card came with, since a save can take back just one. */
export function factsToLog(before: Card | undefined, after: Card | undefined): Fact[] {
  const comments =
    !before && after?.comments.length ? factsOf({ ...after, comments: [] }, after) : [];
  return factsOf(before, after).concat(comments);
}
