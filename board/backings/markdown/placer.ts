// How a write places cards: the interface for both layouts, and the simple case of sections.
import type { Family } from '../../model/card.js';
import { WorkflowError } from '../../model/errors.js';
import { namesGroup } from '../../model/groups.js';
import { isBlank } from '../../model/text.js';
import { type Work, forEach } from '../../model/work.js';
import type { FamilyChange } from '../backing.js';
import { textOf, wholeLines } from './blocks.js';
import type { Form } from './card-forms.js';
import type { Catalog, Place } from './catalog.js';
import type { DocumentSet } from './document-set.js';
import type { Document } from './document.js';
import { DEFAULT_CARD_LEVEL, cardAlone } from './grouping.js';
import { atLevel } from './heading-level.js';
import type { DocumentGroup } from './lanes.js';
import { type Part, levelOf } from './part.js';

export interface Plan {
  /** The family to write, where its new place says part of it. */
  readonly after?: Family;
  readonly form: Form;
  readonly isItem: boolean;
  /** Whether the whole card has to be written, since it is new or changes its shape. */
  readonly isAfresh: boolean;
  readonly to: Document;
  /** Whether the card's text stays where it is. */
  readonly isInPlace: boolean;
  /** The text to start from. */
  readonly original: string;
  /** The text to store instead, for a card that needs no edit. */
  readonly unedited?: string | undefined;
  /** Set where no guess about the whole document can come out otherwise. */
  readonly keepsSurvey?: boolean | undefined;
  /** Parses the edited text. Undefined unless it is exactly one card, and can go there. */
  read(text: string): Part | undefined;
}

/** A card's new text, verified by parsing it again. */
export interface Rewrite extends Pick<Plan, 'to' | 'isInPlace' | 'keepsSurvey'> {
  readonly before: Family | null;
  readonly from: Place | null;
  readonly part: Part;
  readonly family: Family;
}

export type Change = FamilyChange & { readonly after: Family };

/** Finds the places of the cards of one write. Only `takeOut` and `putIn` change anything. */
export interface Placer {
  plan(change: Change, from: Place | null): Plan;
  /** Removes the `leaving` parts. Those that are also in `gone` are deleted, not moved. */
  takeOut(document: Document, leaving: ReadonlySet<Part>, gone: ReadonlySet<Part>): void;
  putIn(arrivals: readonly Rewrite[]): Work;
}

export function conflictError(what: string, { path }: Document, line: number): WorkflowError {
  const message = `${what} is in a git conflict at ${path}:${line}`;
  return new WorkflowError('unwritable', message, 'Resolve the conflict in the file first.');
}

function afterLastCard(document: Document): number {
  return document.parts.findLastIndex((part) => part.written) + 1 || document.parts.length;
}

/** After the group's last card, or else after its heading. */
function placeIn(document: Document, group: DocumentGroup | null): number {
  return (
    (group && document.parts.findLastIndex((part) => part.group === group) + 1) ||
    afterLastCard(document)
  );
}

export function groupNamedIn({ parts }: Document, name: string | undefined): DocumentGroup | null {
  if (name === undefined) return null;
  return (
    parts.find(({ group }) => group && group.level < 6 && namesGroup(name, group.name))?.group ??
    null
  );
}

/** In the sections layout a card stays where it is, and a new one goes after the last. */
export class SectionPlacer implements Placer {
  constructor(
    private readonly docs: DocumentSet,
    private readonly catalog: Catalog,
  ) {}

  plan({ before, after, group: name }: Change, from: Place | null): Plan {
    const { main, archive } = this.docs;
    const { archived, status } = after[0];
    // `status: archived` can keep a card in the document, but only a card that is done.
    const mayStay = from?.document !== main || status === 'done';
    const stays = from && before?.[0].archived === archived && mayStay;
    const to = stays ? from.document : archived ? archive : main;
    const asked = to === main ? groupNamedIn(main, name) : null;
    const isInPlace = from?.document === to && (!asked || asked === from.part.group);
    const group = isInPlace ? from.part.group : asked;
    const at = isInPlace ? 0 : placeIn(to, group);
    const last = main.parts[((to === main && at) || afterLastCard(main)) - 1];
    const level = Math.min(
      6,
      Math.max(last?.written ? levelOf(last) : DEFAULT_CARD_LEVEL, (group?.level ?? 0) + 1),
    );
    const needsGap = !isInPlace && at < to.parts.length;
    const { eol } = main.habits;
    const own = levelOf(from?.part);
    const original = from
      ? atLevel(textOf(from.part.blocks), own, asked ? Math.max(own, asked.level + 1) : own)
      : '#'.repeat(level) + eol;
    const form = { seat: null, frame: '' };
    const read = (text: string): Part | undefined => {
      const gap = needsGap && !isBlank(wholeLines(text).at(-1) ?? '') ? eol : '';
      const part = cardAlone(text + gap, form, this.catalog.contextOf(to));
      if (part && !to.isArchive) part.group = isInPlace ? group : (group ?? last?.group ?? null);
      return part;
    };
    return { to, isInPlace, isAfresh: !from, form, isItem: false, original, read };
  }

  takeOut(document: Document, leaving: ReadonlySet<Part>, gone: ReadonlySet<Part>): void {
    document.remove(leaving, (part) => gone.has(part));
    document.needsRegrouping = true;
  }

  putIn(arrivals: readonly Rewrite[]): Work {
    return forEach(arrivals, ({ to, part }) => {
      let at = placeIn(to, to.isArchive ? null : part.group);
      // Insert after any deeper headings, which would otherwise become part of the new card.
      while (levelOf(to.parts[at]) > levelOf(part)) at += 1;
      to.leaveGapBefore(at);
      to.splice(at, 0, [part]);
    });
  }
}
