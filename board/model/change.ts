import type { Card, CardTimes } from './card.js';
import type { EventKind } from './events.js';
import type { Offer } from './offer-line.js';
import type { Placement } from './placement.js';
import type { Run } from './run.js';

/** One change to one card, by a verb or by hand. A card that is absent on one side is undefined. */
export interface CardChange {
  readonly kind: EventKind;
  readonly before: Card | undefined;
  readonly after: Card | undefined;
  readonly payload?: Readonly<Record<string, unknown>>;
  /** The lane to put the card in, where its status alone does not decide that. */
  readonly lane?: string;
  /** The group to put the card in. It is added only for a new card. */
  readonly group?: string;
  /** For a card that comes from elsewhere: its times there, which stand in for those of this change. */
  readonly times?: CardTimes;
  /** The fields that were set, so that one whose line cannot be read is written over. */
  readonly sets?: readonly (keyof Card)[];
  /** Set where it changes the prose under a document's Acceptance heading, which no `Card` holds. */
  readonly acceptanceNotes?: { readonly before: string; readonly after: string };
  /** The run that this change starts. */
  readonly opens?: Run;
  /** Set where the card's status alone does not say that its run ends. */
  readonly endsRun?: boolean;
  /** What to keep of the run that this change ends. */
  readonly report?: Partial<Pick<Run, 'outcome' | 'summary' | 'metadata'>>;
  /** How far a request to complete the card got, unless it only went to review. */
  readonly completion?: 'passed' | 'approved' | 'landing' | 'done';
  /** It goes to review only for a pull request, so with no commits it is done. */
  readonly isFinished?: boolean;
  /** The offer that this home makes with this change. */
  readonly offer?: Offer;
  /** For a landing: the commit that a person approved, which is the only one that may land. */
  readonly approvedCommit?: string | null;
}

export function change(
  kind: EventKind,
  before: Card,
  after: Card,
  more?: Omit<CardChange, 'kind' | 'before' | 'after'>,
): CardChange[] {
  return [{ kind, before, after, ...more }];
}

/** With `isQuiet` its event has no summary, and so no commit subject. */
export function reordering({ card, side, anchor }: Placement, isQuiet = false): CardChange {
  const after = isQuiet ? card : { ...card };
  return { kind: 'reordered', before: card, after, payload: { [side]: anchor.id } };
}

export function created(card: Card): CardChange {
  return { kind: 'created', before: undefined, after: card };
}
