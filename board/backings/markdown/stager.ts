import { type Card, type Family, revisionOf } from '../../model/card.js';
import { WorkflowError } from '../../model/errors.js';
import { MAX_DOCUMENT_BYTES } from '../../model/limits.js';
import { isBlank } from '../../model/text.js';
import type { FamilyChange } from '../backing.js';
import { byteLength } from '../tracked-file.js';
import { linesOf, textOf } from './blocks.js';
import { CardText } from './card-text.js';
import type { Catalog, Place } from './catalog.js';
import { type Document, blocksOfText } from './document.js';
import { IdDeriver, identify } from './identity.js';
import type { Part } from './part.js';
import { scanLines } from './scan.js';
import { DEFAULT_CARD_LEVEL, groupSections } from './sections.js';
import type { Shelf } from './shelf.js';
import type { Survey } from './survey.js';
import { writeSection } from './write-card.js';

const ROTATE_PAST_BYTES = 2 * 1024 * 1024;

type Change = FamilyChange & { readonly after: Family };

interface Rewrite {
  readonly before: Family | null;
  readonly from: Place | null;
  readonly to: Document;
  readonly part: Part;
  readonly family: Family;
}

export interface Staged {
  readonly movedInto: ReadonlySet<Document>;
  /** Whether the new text has anything to report. */
  readonly hasNotes: boolean;
}

function sizeOf(part: Part | undefined): number {
  return part?.blocks.reduce((total, block) => total + block.length, 0) ?? 0;
}

function afterLastCard(document: Document): number {
  return document.parts.findLastIndex((part) => part.written) + 1 || document.parts.length;
}

function readsBackAs(got: Family, wanted: Family): boolean {
  const same = (card: Card, at: number): boolean =>
    got[at] !== undefined && revisionOf(got[at]) === revisionOf(card);
  return got.length === wanted.length && wanted.every(same);
}

/** Turns changes to cards into changes to the text of a shelf's documents. */
export class Stager {
  constructor(
    private readonly shelf: Shelf,
    private readonly catalog: Catalog,
    private readonly survey: () => Survey,
  ) {}

  stage(changes: readonly FamilyChange[]): Staged {
    const { all, pinned } = this.withReferredCards(
      changes.filter((change): change is Change => change.after !== null),
    );
    const removed = changes.flatMap(({ before, after }) => (after || !before ? [] : [before]));
    for (const family of removed) this.requireNoConflict(this.catalog.placeOf(family), family[0]);
    const rewrites = all.map((change) => this.rewrite(change, pinned));
    this.requireRoom(rewrites);
    const moves = rewrites.filter(isMove);
    for (const rewrite of rewrites) if (!isMove(rewrite)) this.apply(rewrite);
    const gone = removed.map((family) => this.catalog.placeOf(family));
    if (moves.length + gone.length > 0) this.move(moves, gone);
    return {
      movedInto: new Set(moves.map(({ to }) => to)),
      hasNotes: gone.length > 0 || rewrites.some(({ part }) => part.notes.length > 0),
    };
  }

  /** A derived id is written down once a card refers to it, or a new title would break the link. */
  private withReferredCards(changes: readonly Change[]): {
    all: Change[];
    pinned: Set<string>;
  } {
    const { cards } = this.catalog;
    const pinned = new Set<string>();
    const all = new Map(changes.map((change) => [change.after[0].id, change]));
    for (const { before, after } of changes) {
      const known = new Set(before?.flatMap((card) => card.blockedBy));
      for (const reference of after.flatMap((card) => card.blockedBy)) {
        const card = known.has(reference) ? undefined : cards.resolve(reference);
        if (!card) continue;
        const family = cards.familyOf(card);
        const written = this.catalog.placeOf(family).part.written?.members[family.indexOf(card)];
        if (written?.card.id === card.id && written.card.key === card.key) continue;
        pinned.add(card.id);
        if (!all.has(family[0].id)) all.set(family[0].id, { before: family, after: family });
      }
    }
    return { all: [...all.values()], pinned };
  }

  /** The card's new text, proven by reading it back. Nothing changes yet. */
  private rewrite({ before, after, rewrite }: Change, pinned: ReadonlySet<string>): Rewrite {
    const { main, archive } = this.shelf;
    const from = before && this.catalog.placeOf(before);
    const { archived, status } = after[0];
    // `status: archived` can keep a card in the document, but only a card that is done.
    const stays =
      from && before?.[0].archived === archived && (from.document !== main || status === 'done');
    const to = stays ? from.document : archived ? archive : main;
    if (from) this.requireNoConflict(from, after[0]);
    const last = main.parts[afterLastCard(main) - 1];
    const hashes = '#'.repeat(last?.written ? levelOf(last) : DEFAULT_CARD_LEVEL);
    const original = from ? textOf(from.part.blocks) : hashes + main.habits.eol;
    const needsGap = from?.document !== to && afterLastCard(to) < to.parts.length;
    const { shapes, cards } = this.catalog;
    const isElsewhere = (id: string): boolean =>
      cards.named(id).some((card) => cards.familyOf(card) !== before);
    for (const strict of [false, true]) {
      const text = new CardText(original, main.habits, strict);
      writeSection(text, { before, after, rewrite, pinned, inArchive: to.isArchive }, shapes);
      const gap = needsGap && !isBlank(text.lines.at(-1) ?? '') ? text.habits.eol : '';
      const [part, ...more] = groupSections(blocksOfText(text.toString() + gap), shapes, []);
      if (!part?.written || more.length > 0) continue;
      const own = new Set(part.written.members.map(({ card }) => card.id));
      const deriver = new IdDeriver((id) => own.has(id) || isElsewhere(id));
      const family = identify(part.written, to.isArchive, deriver, null);
      if (!readsBackAs(family, after) || this.closesEarlierBlock(to, from, text.lines)) continue;
      part.family = family;
      return { before, from, to, part, family };
    }
    const where = from ? ` at line ${from.document.lineOf(from.part)}` : '';
    const message = `${after[0].id}${where} would not read back as written, so nothing was changed`;
    throw new WorkflowError('unwritable', message, 'Run `check`, or make this change by hand.');
  }

  private requireNoConflict({ document, part }: Place, card: Card): void {
    const line = this.survey().conflicted.get(part);
    if (line === undefined) return;
    const message = `${card.id} is in a git conflict at ${document.path}:${line}`;
    throw new WorkflowError('unwritable', message, 'Resolve the conflict in the file first.');
  }

  /** A fence left open further up would be closed by one in the new text, hiding all between. */
  private closesEarlierBlock(
    document: Document,
    from: Place | null,
    lines: readonly string[],
  ): boolean {
    if (!this.survey().problems.some(({ code }) => code === 'unclosed_block')) return false;
    const end = from?.document === document ? document.parts.indexOf(from.part) : Infinity;
    return document.parts.slice(0, end).some((part) =>
      part.notes.some(({ code, at }) => {
        if (code !== 'unclosed_block') return false;
        const opener = linesOf(part.blocks).slice(at, at + 2);
        return scanLines([...opener, ...lines], true)[0] === 'hidden';
      }),
    );
  }

  private requireRoom(rewrites: readonly Rewrite[]): void {
    const { main } = this.shelf;
    let growth = 0;
    for (const { from, to, part } of rewrites) {
      if (to === main) growth += sizeOf(part);
      if (from?.document === main) growth -= sizeOf(from.part);
    }
    const size = byteLength(main.file.content ?? []);
    // What is staged counts too, but adding it up is worth the time only near the limit.
    if (growth <= 0 || size + growth < MAX_DOCUMENT_BYTES / 2) return;
    if (byteLength(main.content()) + growth <= MAX_DOCUMENT_BYTES) return;
    const message = `${main.path} would grow past the limit of 128 MiB`;
    throw new WorkflowError('too_large', message, 'Make room with `archive --done`.');
  }

  private apply({ before, from, to, part, family }: Rewrite): void {
    if (from) to.splice(to.parts.indexOf(from.part), 1, part);
    else append(to, part);
    this.catalog.replace(before, family, { document: to, part });
  }

  /** Taking a card out can change which card the headings after it belong to, so group again. */
  private move(moves: readonly Rewrite[], gone: readonly Place[]): void {
    const { main, archive } = this.shelf;
    const origins = moves.flatMap(({ from }) => from ?? []).concat(gone);
    const leaving = new Set(origins.map(({ part }) => part));
    for (const document of new Set(origins.map((from) => from.document))) document.remove(leaving);
    const size = archive.parts.reduce((total, part) => total + sizeOf(part), 0);
    if (size > ROTATE_PAST_BYTES && moves.some(({ to }) => to === archive)) {
      this.shelf.rotate(new Date().toISOString().slice(0, 10));
    }
    if (archive.parts.length === 0) archive.habits = main.habits;
    for (const { to, part } of moves) append(to, part);
    const touched = this.shelf.documents().filter((document) => document.isStaged);
    this.catalog.rebuild(new Map(touched.map((document) => [document, document.blocks()])));
  }
}

function levelOf(part: Part | undefined): number {
  return part?.blocks[0]?.level ?? 0;
}

function append(document: Document, part: Part): void {
  let at = afterLastCard(document);
  // A deeper heading of the author's would become part of the card, so go past it.
  while (levelOf(document.parts[at]) > levelOf(part)) at += 1;
  document.leaveGapBefore(at);
  document.splice(at, 0, part);
}

function isMove({ from, to }: Rewrite): boolean {
  return from !== null && from.document !== to;
}
