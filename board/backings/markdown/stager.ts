import type { Card, Family } from '../../model/card.js';
import { byteLength } from '../../model/content.js';
import { WorkflowError } from '../../model/errors.js';
import { valueOf } from '../../model/fields.js';
import { grouped } from '../../model/grouped.js';
import { localIso } from '../../model/local-time.js';
import { MAX_DOCUMENT_BYTES } from '../../model/limits.js';
import { mergeCard } from '../../model/merge-card.js';
import { type Work, chunksOf, filter, forEach, map } from '../../model/work.js';
import type { FamilyChange } from '../backing.js';
import { IdDeriver, isSameFamily } from '../identity.js';
import { BesidePlacer } from './beside-placer.js';
import { headingOf, lengthOf, linesOf } from './blocks.js';
import { writeInForm } from './card-forms.js';
import { CardText, type Habits } from './card-text.js';
import { type Catalog, type Place, identify } from './catalog.js';
import { authorsIds } from './context.js';
import type { Diagnostics } from './diagnostics.js';
import type { DocumentSet } from './document-set.js';
import type { Document } from './document.js';
import { LanePlacer } from './lane-placer.js';
import { MissingItem } from './outline.js';
import type { Part } from './part.js';
import {
  type Change,
  type Placer,
  type Plan,
  type Rewrite,
  SectionPlacer,
  conflictError,
} from './placer.js';
import { scanLines } from './scan.js';
import { UnchangedRest } from './unchanged-rest.js';
import type { FamilyEdit } from './write-card.js';
import { writePlainCard } from './write-plain-card.js';
import { withTasksLinks } from './shapes/tasks-links.js';

/** Each pass goes over the whole document. */
const PARTS_PER_PASS = 8192;
const ROTATE_PAST_BYTES = 2 * 1024 * 1024;

export interface Staged {
  readonly movedInto: ReadonlySet<Document>;
  /** Whether there may be something new to report. */
  readonly hasNotes: boolean;
}

function sizeOf(part: Part | undefined): number {
  return lengthOf(part?.blocks ?? []);
}

function attempt(
  plan: Plan,
  habits: Habits,
  strict: boolean,
  edit: FamilyEdit,
): { wanted: Family; part?: Part } {
  const plain =
    plan.unedited ?? (strict ? null : writePlainCard(plan.original, habits, plan.form, edit));
  if (plain !== null) return { wanted: edit.after, part: plan.read(plain) };
  try {
    const written = writeInForm(new CardText(plan.original, habits, strict), plan.form, edit);
    return { wanted: written.wanted, part: plan.read(written.text) };
  } catch (error) {
    if (error instanceof MissingItem) return { wanted: edit.after };
    throw error;
  }
}

function changesFile({ from, to }: Rewrite): boolean {
  return from !== null && from.document !== to;
}

/** Adding or removing an id such as `APP-1` can change whether similar ones count as ids. */
function changesAuthorsIds({ from, part }: Rewrite): boolean {
  const idsIn = (each: Part | undefined): string =>
    authorsIds([each?.blocks ?? []])
      .map(({ id }) => id)
      .join();
  return idsIn(from?.part) !== idsIn(part);
}

/** Whether the guesses about the whole document could now come out otherwise. */
function bearsOnSurvey({ before, family, from, to, isInPlace, part }: Rewrite): boolean {
  if (!to.survey) return from?.part.written?.readiness !== part.written?.readiness;
  const [was, is] = [from?.part.blocks[0], part.blocks[0]].map(
    (block) => block && headingOf(block),
  );
  if (to.survey.isFirm) return !is?.hasBox || part.blocks[0]?.isInner === true;
  const isAlike = was?.hasBlockId && was.hasBox === is?.hasBox && was.marked === is.marked;
  const keepsOutline =
    part.blocks[0]?.level === 0 || from?.part.blocks.length === part.blocks.length;
  return !isInPlace || !isAlike || !keepsOutline || before?.[0].title !== family[0].title;
}

function bearsOnOthers(rewrite: Rewrite): boolean {
  return changesAuthorsIds(rewrite) || (!rewrite.keepsSurvey && bearsOnSurvey(rewrite));
}

function cardsIn({ written }: Part): Card[] {
  return written?.members.map(({ card }) => card) ?? [];
}

/** Whether the newer copy of a family contains everything that the old one does. */
function isHeldBy(old: readonly Card[], newer: readonly Card[] = []): boolean {
  return old.every((card) =>
    newer.some((each) => each.id === card.id && mergeCard(undefined, each, card) === each),
  );
}

function referencesOf(card: Card): string[] {
  return card.blockedBy.concat(valueOf(card, 'milestone') ?? []);
}

/** Turns changes to cards into changes to the text of a board's documents. */
export class Stager {
  constructor(
    private readonly docs: DocumentSet,
    private readonly catalog: Catalog,
    private readonly diagnostics: () => Diagnostics,
  ) {}

  *staging(changes: readonly FamilyChange[]): Work<Staged> {
    const { docs, catalog } = this;
    const isReorder = changes[0]?.beside !== undefined;
    const placer = isReorder
      ? new BesidePlacer(catalog, this.diagnostics().conflicted)
      : docs.layout === 'lanes'
        ? new LanePlacer(docs, catalog, this.diagnostics().conflicted)
        : new SectionPlacer(docs, catalog);
    const removed = new Set(
      changes.flatMap(({ before, after }) => (before && !after ? [before] : [])),
    );
    const kept = changes.filter((change): change is Change => change.after !== null);
    const hasTasksLinks = docs.layout === 'lanes' && docs.main.habits.manner().hasTasksFields;
    const { all, pinned } = yield* this.withReferredCards(
      hasTasksLinks ? withTasksLinks(kept, catalog.cards) : kept,
    );
    const today = localIso(Math.floor(Date.now() / 1000)).slice(0, 10);
    const rewrites = yield* map(
      all.filter(({ before }) => !before || !removed.has(before)),
      (change) => this.rewrite(placer, change, pinned, today),
      'Changing',
    );
    for (const family of removed) this.requireNoConflict(catalog.placeOf(family), family[0]);
    this.requireRoom(rewrites);
    const gone = [...removed]
      .map((family) => catalog.placeOf(family))
      .concat(this.oldCopiesOf(rewrites));
    const rest = new UnchangedRest(docs, catalog, isReorder);
    yield* this.apply(placer, rewrites, gone);
    const moves = rewrites.filter(changesFile);
    // Taking a card out can change which card the headings after it belong to.
    const hasLeft = moves.length + gone.length > 0;
    const isRegrouped =
      hasLeft ||
      docs.all().some((document) => document.needsRegrouping) ||
      (yield* filter(rewrites, bearsOnOthers)).length > 0;
    if (isRegrouped) {
      const before = rewrites.flatMap((rewrite) => rewrite.before ?? []);
      yield* rest.regroup({
        removed: [...removed, before].flat(),
        added: rewrites.flatMap(({ family }) => family),
      });
    }
    yield* forEach(isRegrouped ? [] : rewrites, ({ before, family, to, part }) =>
      catalog.replace(before, family, { document: to, part }),
    );
    rest.pinDefinedLanes();
    rest.pinForClones(hasLeft || rewrites.some(({ part }) => part.lane && part.blocks[0]?.level));
    return {
      movedInto: new Set(moves.map(({ to }) => to)),
      hasNotes: isRegrouped || rewrites.some(({ part }) => part.notes.length > 0),
    };
  }

  /** A stale save can bring back an archived card. Archiving it again must not leave it twice. */
  private oldCopiesOf(rewrites: readonly Rewrite[]): Place[] {
    const arriving = rewrites.filter((rewrite) => changesFile(rewrite) && rewrite.to.isArchive);
    if (arriving.length === 0) return [];
    const byId = new Map(arriving.map(({ part }) => [cardsIn(part)[0]?.id, cardsIn(part)]));
    const isOldCopy = (cards: readonly Card[]): boolean => isHeldBy(cards, byId.get(cards[0]?.id));
    return this.docs
      .all()
      .flatMap((document) =>
        document.parts
          .filter((part) => part.written && !part.family && isOldCopy(cardsIn(part)))
          .map((part) => ({ document, part })),
      );
  }

  /** A derived id is written down once a card refers to it, or a new title would break the link. */
  private *withReferredCards(
    changes: readonly Change[],
  ): Work<{ all: Change[]; pinned: Set<string> }> {
    const { cards } = this.catalog;
    const pinned = new Set<string>();
    const all = new Map(changes.map((change) => [change.after[0].id, change]));
    yield* forEach(changes, ({ before, after }) => {
      const known = new Set(before?.flatMap(referencesOf));
      for (const reference of after.flatMap(referencesOf)) {
        const card = known.has(reference) ? undefined : cards.resolve(reference);
        if (!card) continue;
        const family = cards.familyOf(card);
        const written = this.catalog.writtenOf(card);
        if (written?.card.id === card.id && written.card.key === card.key) continue;
        pinned.add(card.id);
        if (!all.has(family[0].id)) all.set(family[0].id, { before: family, after: family });
      }
    });
    return { all: [...all.values()], pinned };
  }

  /** Builds the card's new text and verifies it by parsing it again. It changes nothing. */
  private rewrite(
    placer: Placer,
    change: Change,
    pinned: ReadonlySet<string>,
    today: string,
  ): Rewrite {
    const { before, rewrite, acceptanceNotes } = change;
    const { cards } = this.catalog;
    const from = before && this.catalog.placeOf(before);
    if (from) this.requireNoConflict(from, change.after[0]);
    const plan = placer.plan(change, from);
    const { to, isInPlace, form, isItem, after = change.after } = plan;
    const context = this.catalog.contextOf(to);
    const lane = form.seat?.lane ?? null;
    const edit = {
      before: plan.isAfresh ? null : before,
      after,
      rewrite,
      acceptanceNotes,
      pinned,
      context,
      lane,
      isItem,
      today,
    };
    const isElsewhere = (id: string): boolean =>
      cards.named(id).some((card) => cards.familyOf(card) !== before);
    for (const strict of [false, true]) {
      const { wanted, part } = attempt(plan, this.docs.main.habits, strict, edit);
      if (!part?.written) continue;
      const own = new Set(part.written.members.map(({ card }) => card.id));
      const deriver = new IdDeriver((id) => own.has(id) || isElsewhere(id));
      const family = identify(part.written, to.isArchive, deriver, null);
      if (!isSameFamily(family, wanted)) continue;
      if (this.closesEarlierBlock(to, isInPlace ? from : null, part)) continue;
      part.family = family;
      part.entry = null;
      return { before, from, to, isInPlace, part, family, keepsSurvey: plan.keepsSurvey };
    }
    const where = from ? ` at line ${from.document.lineOf(from.part)}` : '';
    const message = `${after[0].id}${where} would not read back as written, so nothing was changed`;
    throw new WorkflowError('unwritable', message, 'Run `check`, or make this change by hand.');
  }

  private requireNoConflict({ document, part }: Place, card: Card): void {
    const line = this.diagnostics().conflicted.get(part);
    if (line !== undefined) throw conflictError(card.id, document, line);
  }

  /** A fence left open further up would be closed by one in the new text, hiding all between. */
  private closesEarlierBlock(document: Document, place: Place | null, written: Part): boolean {
    if (!this.diagnostics().hasUnclosed) return false;
    const lines = linesOf(written.blocks);
    const end = place ? document.parts.indexOf(place.part) : Infinity;
    return document.parts.slice(0, end).some((part) =>
      part.notes.some(({ code, at }) => {
        if (code !== 'unclosed_block') return false;
        const opener = linesOf(part.blocks).slice(at, at + 2);
        return scanLines([...opener, ...lines], true)[0] === 'hidden';
      }),
    );
  }

  private requireRoom(rewrites: readonly Rewrite[]): void {
    const { main } = this.docs;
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

  private *apply(placer: Placer, rewrites: readonly Rewrite[], gone: readonly Place[]): Work {
    const { main, archive } = this.docs;
    const inPlace = rewrites.filter(({ isInPlace }) => isInPlace);
    for (const [document, own] of grouped(inPlace, ({ to }) => to)) {
      for (const some of chunksOf(own, PARTS_PER_PASS)) {
        document.replace(new Map(some.map(({ from, part }) => [from?.part, part])));
        if (some.length === PARTS_PER_PASS) yield;
      }
    }
    const arrivals = rewrites.filter(({ isInPlace }) => !isInPlace);
    const origins = arrivals.flatMap(({ from }) => from ?? []).concat(gone);
    const leaving = new Set(origins.map(({ part }) => part));
    for (const document of new Set(origins.map((from) => from.document))) {
      placer.takeOut(document, leaving, new Set(gone.map(({ part }) => part)));
    }
    if (arrivals.some((rewrite) => changesFile(rewrite) && rewrite.to === archive)) {
      const size = archive.parts.reduce((total, part) => total + sizeOf(part), 0);
      if (size > ROTATE_PAST_BYTES) this.docs.rotate(new Date().toISOString().slice(0, 10));
    }
    if (archive.parts.length === 0) archive.habits = main.habits;
    yield* placer.putIn(arrivals);
  }
}
