// What a write needs of a layout.
import type { Family } from '../../model/card.js';
import type { CardText } from './card-text.js';
import type { Place } from './catalog.js';
import type { Document } from './document.js';
import type { Part } from './part.js';
import type { FamilyEdit } from './write-card.js';

export interface Plan {
  readonly to: Document;
  /** Whether the card's text stays where it is. */
  readonly isInPlace: boolean;
  /** The text to start from. */
  readonly original: string;
  /** Edits that text, and gives the card that it would be there, if it is one and nothing else. */
  write(text: CardText): Part | undefined;
}

/** A card's new text, which has been read back. */
export interface Rewrite {
  readonly before: Family | null;
  readonly from: Place | null;
  readonly to: Document;
  readonly isInPlace: boolean;
  readonly part: Part;
  readonly family: Family;
}

/** Finds the places of the cards of one write. Only `takeOut` and `putIn` change anything. */
export interface Placer {
  plan(edit: FamilyEdit, from: Place | null, laneName: string | undefined): Plan;
  /** Cards in `gone` are on their way to no other place. */
  takeOut(document: Document, leaving: ReadonlySet<Part>, gone: ReadonlySet<Part>): void;
  putIn(arrivals: readonly Rewrite[]): void;
  /** Finds the cards again, when the changes may have altered how other text reads. */
  regroup(): void;
}
