// Sees to it that a write changes how no other card is read, here or in a clone that has only the file.
import type { Card } from '../../model/card.js';
import { joined } from '../../model/content.js';
import { WorkflowError } from '../../model/errors.js';
import { revisionOf } from '../../model/revision.js';
import { type Work, atOnce, forEach } from '../../model/work.js';
import { type Block, headingOf, settingsIn } from './blocks.js';
import type { Catalog } from './catalog.js';
import type { DocumentSet } from './document-set.js';
import type { Document } from './document.js';
import { addSettings, markGroup } from './lane-edits.js';
import { detectLayout } from './layout.js';
import type { Part } from './part.js';
import type { LayoutOptions } from './settings.js';
import { unmapLanes } from './settings-comments.js';
import { type Decisions, pinsFor } from './survey/pins.js';

const PIN_ROUNDS = 3;

function headingIn({ blocks: [block] }: Part): Block['heading'] {
  return block?.level ? headingOf(block) : undefined;
}

/** Make one before the documents are changed. */
export class UnchangedRest {
  private readonly before: Decisions;
  private readonly snapshots: {
    document: Document;
    parts: Part[];
    /** Null for a document with nothing staged, which can be cut again from its file's content. */
    staged: (readonly Block[])[] | null;
  }[];
  /** For each way in which a card reads, how many more there are than the write meant. */
  private readonly surplus = new Map<string, number>();

  constructor(
    private readonly docs: DocumentSet,
    private readonly catalog: Catalog,
    /** Whether all that the other cards say is compared, and not only their titles and statuses. */
    private readonly isStrict: boolean,
  ) {
    this.before = this.decisions();
    this.snapshots = docs.all().map((document) => {
      const { parts, isStaged } = document;
      const staged = isStaged ? parts.map(({ blocks }) => blocks) : null;
      return { document, parts: parts.slice(), staged };
    });
  }

  /** Finds the cards again. Throws, with the documents as they were, if others cannot be kept as they read. */
  *regroup(meant: { removed: readonly Card[]; added: readonly Card[] }): Work {
    const { main } = this.docs;
    yield* this.counting(meant.removed, 1);
    yield* this.counting(meant.added, -1);
    yield* this.findingCards();
    // Pinning one guess can change the next.
    for (let round = 0; round < PIN_ROUNDS && this.surplus.size > 0; round += 1) {
      this.pin(pinsFor(this.before, this.decisions(), round === PIN_ROUNDS - 1));
    }
    // A group that has lost its last card would otherwise turn into one.
    const prose =
      this.surplus.size > 0
        ? (this.snapshots[0]?.parts ?? []).filter(({ written }) => !written)
        : [];
    const groups = new Set(prose.flatMap((part) => headingIn(part) ?? []));
    while (this.surplus.size > 0) {
      const emptied = main.parts.filter((part) => {
        const heading = part.written && part.lane && headingIn(part);
        return heading && groups.delete(heading);
      });
      if (emptied.length === 0) this.refuse();
      for (const part of emptied) markGroup(main, part);
      this.findCards();
    }
    this.markNamesakes();
  }

  /** The first release takes a group that has just been emptied for a card, whatever other lanes have. */
  private markNamesakes(): void {
    const { main } = this.docs;
    const known = new Set([...(this.before.survey?.namesakes ?? [])].map(headingOf));
    const added = [...(main.survey?.namesakes ?? [])].filter(
      (block) => !known.has(headingOf(block)),
    );
    if (added.length === 0) return;
    for (const part of main.parts.filter(({ blocks: [block] }) => block && added.includes(block)))
      markGroup(main, part);
    this.findCards();
  }

  /** A clone has only the file, and must find in it what the settings say here. */
  pinForClones(mayLookDifferent: boolean): void {
    const { main, layout, options } = this.docs;
    if (!main.isStaged || (!mayLookDifferent && !options.cards)) return;
    const cards = options.cards === settingsIn(main.blocks()).cards ? undefined : options.cards;
    if (cards) return this.pin({ cards });
    const isLost = mayLookDifferent && detectLayout(joined(main.content())) !== layout;
    if (isLost && detectLayout(joined(main.base ?? [])) === layout) this.pin({ layout });
  }

  /** The first release reads no workflow file, and a lane that leaves it must keep its status. */
  pinDefinedLanes(): void {
    const { main } = this.docs;
    const { unpinned: lanes } = this.catalog;
    if (!main.isStaged || main.laneMap.lanes.length === 0) return;
    // A comment inside a card cannot be changed, and would outrank a new one each time.
    const isFixed = ({ written, blocks }: Part): boolean =>
      !!written && blocks.some(({ settings }) => settings?.lanes);
    if (Object.keys(lanes).length === 0 || main.parts.some(isFixed)) return;
    unmapLanes(main, lanes);
    this.pin({ lanes });
  }

  private pin(settings: LayoutOptions): void {
    if (Object.keys(settings).length === 0) return;
    addSettings(this.docs.main, settings);
    this.findCards();
  }

  private decisions(): Decisions {
    return { context: this.catalog.context, survey: this.docs.main.survey };
  }

  private findCards(): void {
    atOnce(this.findingCards());
  }

  private *findingCards(): Work {
    const { removed, added } = yield* this.catalog.regrouping();
    yield* this.counting(removed.flat(), -1);
    yield* this.counting(added.flat(), 1);
  }

  /** An archived copy of a card may come to light when the card goes, which is no misreading. */
  private counting(cards: readonly Card[], by: number): Work {
    return forEach(cards, (card) => {
      const { id, status, title, archived } = card;
      if (archived) return;
      const key = this.isStrict ? `${id} ${revisionOf(card)}` : `${id} ${status} ${title}`;
      const surplus = (this.surplus.get(key) ?? 0) + by;
      if (surplus === 0) this.surplus.delete(key);
      else this.surplus.set(key, surplus);
    });
  }

  private refuse(): never {
    const { docs, snapshots } = this;
    const [id] = ([...this.surplus.keys()][0] ?? '').split(' ');
    docs.rotated = snapshots.slice(2).map(({ document }) => document);
    const restored = snapshots.map(
      ({ document, staged }) =>
        [document, staged?.flat() ?? document.recut(document.base).blocks] as const,
    );
    this.catalog.rebuild(new Map(restored));
    const message = `that would change how ${id} in ${docs.main.path} is read, so nothing was changed`;
    throw new WorkflowError('unwritable', message, 'Run `check`, or make this change by hand.');
  }
}
