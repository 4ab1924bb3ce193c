import { dirname } from 'node:path';
import type { CardSet } from '../../model/card-set.js';
import { byteLength, joined } from '../../model/content.js';
import type { Locate, Problem } from '../../model/problems.js';
import { counted, excerpt } from '../../model/text.js';
import { type Work, atOnce } from '../../model/work.js';
import {
  type Backing,
  type EditableText,
  type FamilyChange,
  type FileChange,
  type FileContents,
  type GitFiles,
  type PendingWrite,
  QUIET_MS,
  type Reload,
  type Rereading,
  type Source,
  type WrittenGroups,
  type WrittenLanes,
  unreadableError,
} from '../backing.js';
import { realPathOf } from '../durable.js';
import { LateSaves } from '../late-saves.js';
import type { StoredViews } from '../views.js';
import { type Block, slicesOf } from './blocks.js';
import { CardHints } from './card-hints.js';
import { requireCardLimit } from './card-limit.js';
import { Catalog } from './catalog.js';
import { type Diagnostics, diagnose, placeNote } from './diagnostics.js';
import { DocumentSet } from './document-set.js';
import type { Document } from './document.js';
import { editableText } from './editable-text.js';
import { freeIds, seriesOf } from './id-series.js';
import { rereadingOf } from './rereading.js';
import type { LayoutOptions } from './settings.js';
import { Stager } from './stager.js';
import { PROSE_LIST } from './survey/unread.js';
import { viewsIn, writeView } from './views.js';
import { writtenGroups, writtenLanes } from './written-places.js';

/** So many of the last parts show which ids a document uses. */
const SAMPLED_PARTS = 200;

/** A board in a markdown document and its archives. */
export class MarkdownBacking implements Backing {
  readonly keepsTimes: boolean = false;
  readonly cards: CardSet;
  readonly locate: Locate = (card, part) => this.catalog.locate(card, part);
  readonly lanes: WrittenLanes;
  readonly groups: WrittenGroups;
  readonly git: GitFiles = {
    isFolder: false,
    owns: (realPath) => this.docs.owns(realPath),
    takeChanged: () => {
      const files: FileContents = new Map();
      for (const document of this.unpublished) {
        const content = document.isStaged ? document.content() : document.file.content;
        if (content) files.set(realPathOf(document.path), content);
      }
      this.unpublished.clear();
      return files;
    },
  };
  readonly views: StoredViews = {
    settings: () => viewsIn(this.docs.main),
    stage: (name, query) => {
      const { main } = this.docs;
      if (this.failure) throw unreadableError(this.failure);
      writeView(main, name, query);
      this.unpublished.add(main);
      this.rebuild(new Map([[main, main.blocks()]]));
    },
  };
  readonly text: EditableText;
  private readonly docs: DocumentSet;
  private readonly catalog: Catalog;
  private readonly stager: Stager;
  private readonly lateSaves: LateSaves;
  private readonly hints: CardHints;
  private readonly sourceOf = new WeakMap<Document, Source>();
  /** Documents whose file was read and not yet cut into parts. */
  private readonly reread = new Set<Document>();
  private readonly unpublished = new Set<Document>();
  private movedInto = new Set<Document>();
  private needsRelisting = true;
  private needsRebuilding = false;
  private diagnosed: Diagnostics | null = null;
  private failure: Problem | null = null;
  private halfSaved: { until: number; cardsBefore: number } | null = null;

  constructor(path: string, homeTag: string, options: LayoutOptions = {}) {
    this.docs = new DocumentSet(path, options);
    this.catalog = new Catalog(this.docs);
    this.cards = this.catalog.cards;
    this.stager = new Stager(this.docs, this.catalog, () => this.diagnostics());
    this.lateSaves = new LateSaves(homeTag);
    this.hints = new CardHints(this.docs.main, this.cards);
    this.lanes = writtenLanes(this.docs, this.catalog, () => (this.needsRebuilding = true));
    this.groups = writtenGroups(this.docs, this.catalog);
    this.text = editableText(this.docs, this.catalog, {
      replacing: this.lateSaves,
      isBroken: () => this.failure !== null,
      problems: () => this.problems(),
      staging: (files) => this.stagingText(files),
      hints: () => this.hints.toShow(),
    });
    // A missing file reads as unchanged the first time, and must still be reported.
    this.reread.add(this.docs.main);
    for (const folder of [dirname(path), dirname(realPathOf(path))]) {
      this.lateSaves.recover(realPathOf(folder));
    }
  }

  sources(): Source[] {
    return this.docs.all().map((document) => {
      const source = this.sourceOf.get(document) ?? this.newSource(document);
      this.sourceOf.set(document, source);
      return source;
    });
  }

  absorb(): Reload {
    return atOnce(this.absorbing());
  }

  *absorbing(): Work<Reload> {
    if (this.needsRelisting) this.relist();
    if (this.reread.size === 0 && !this.needsRebuilding) return { removed: [], added: [] };
    for (const document of this.reread) requireCardLimit(document, this.docs.options);
    const { main } = this.docs;
    const cardsBefore =
      this.unsteadyFor() > 0 ? (this.halfSaved?.cardsBefore ?? 0) : this.cards.size;
    this.hints.rememberOld();
    const errors = this.docs.all().flatMap((document) => document.loadError() ?? []);
    this.failure = errors[0] ?? null;
    const isReadable = this.reread.has(main) && !main.loadError();
    if (isReadable && this.docs.adoptLayout(joined(main.file.content ?? []))) {
      for (const document of this.docs.all()) this.reread.add(document);
    }
    const changed = new Map<Document, Block[]>();
    const files: FileChange[] = [];
    let looksCut = this.failure !== null;
    for (const document of this.reread) {
      // A document that is empty or missing is a problem, not the deletion of every card.
      if (document.loadError()) continue;
      yield;
      const { blocks, isTruncated, before } = yield* document.recutting(document.file.content);
      files.push({ name: document.name, before, after: document.file.content });
      changed.set(document, blocks);
      this.unpublished.add(document);
      looksCut ||= isTruncated;
      yield;
    }
    this.diagnosed = null;
    const reload = yield* this.catalog.rebuilding(changed);
    looksCut ||= this.cards.size < cardsBefore;
    this.halfSaved = looksCut ? { until: performance.now() + QUIET_MS, cardsBefore } : null;
    this.reread.clear();
    this.needsRebuilding = false;
    return { ...reload, files };
  }

  unsteadyFor(): number {
    return Math.max(0, (this.halfSaved?.until ?? 0) - performance.now());
  }

  loadError(): Problem | null {
    return this.failure;
  }

  problems(): readonly Problem[] {
    return this.failure ? [this.failure] : this.diagnostics().problems;
  }

  stage(changes: readonly FamilyChange[]): void {
    atOnce(this.staging(changes));
  }

  hasStaged(): boolean {
    return this.docs.all().some(({ isStaged }) => isStaged);
  }

  *staging(changes: readonly FamilyChange[]): Work {
    if (this.failure) throw unreadableError(this.failure);
    const { movedInto, hasNotes } = yield* this.stager.staging(changes);
    for (const document of movedInto) this.movedInto.add(document);
    for (const document of this.staged()) this.unpublished.add(document);
    // The diagnostics stay valid if there were no problems and the new text has none.
    if (this.diagnosed?.problems.length !== 0 || hasNotes || movedInto.size > 0)
      this.diagnosed = null;
    this.hints.dismiss();
  }

  prepare(): PendingWrite | null {
    const { main } = this.docs;
    // A card is written to its new file before it leaves the old one, so a crash never loses it.
    const rank = (document: Document): number =>
      document.file.content === null ? 0 : this.movedInto.has(document) ? 1 : 2;
    const documents = this.staged()
      .toReversed()
      .toSorted((a, b) => rank(a) - rank(b));
    if (documents.length === 0) return null;
    const writes = documents.map((each) => ({
      name: each.name,
      file: each.file,
      base: each.base,
      ...each.toWrite(),
      model: main.path,
    }));
    const decisive = this.movedInto.size > 0 ? documents.indexOf(main) : 0;
    const pending = this.lateSaves.replacer.prepare(writes, decisive);
    const commit = (): void => {
      pending.commit();
      for (const document of documents) {
        document.isStaged = false;
        document.base = document.file.content;
      }
      this.movedInto.clear();
      this.halfSaved = null;
    };
    const files = writes.map(({ name, base, content, places }) => ({
      name,
      before: base,
      after: content,
      places,
    }));
    return { proof: pending.proof, files, commit };
  }

  discard(): void {
    atOnce(this.discarding());
  }

  *discarding(): Work {
    const staged = this.staged();
    for (const document of staged) {
      this.unpublished.add(document);
      // A commit that failed halfway has replaced some files, and their stamps look current.
      if (document.file.content !== document.base) this.reread.add(document);
    }
    this.docs.dropUnwritten();
    this.diagnosed = null;
    yield* this.catalog.rebuilding(
      new Map(staged.map((each) => [each, each.recut(each.base).blocks])),
    );
    this.movedInto.clear();
    this.needsRelisting = true;
  }

  leftBehind(place: string): string | null {
    const prose = this.text.prose().trim();
    if (!prose) return null;
    const lines = counted(prose.split(/\n+/).length, 'line');
    return `${lines} of prose that no card holds ("${excerpt(prose)}") stay in ${place}`;
  }

  freeIds(): Iterable<string> {
    const { docs } = this;
    const ids = docs.main.parts.slice(-SAMPLED_PARTS).map(({ family }) => family?.[0].id);
    const prefix = seriesOf(ids.filter((id) => id !== undefined));
    return prefix === undefined
      ? []
      : freeIds(
          prefix,
          docs.all().map((document) => joined(slicesOf(document.blocks()))),
        );
  }

  proseLists(): Problem[] {
    const { main } = this.docs;
    return main.parts.flatMap((part) =>
      part.surveyNote?.code === PROSE_LIST ? placeNote(main, part, part.surveyNote) : [],
    );
  }

  rereading(): Rereading {
    return rereadingOf(this.docs.main, this.catalog);
  }

  close(): void {
    this.lateSaves.close();
  }

  private *stagingText(files: ReadonlyMap<string, Buffer>): Work<Reload> {
    if (this.failure) throw unreadableError(this.failure);
    const changed = new Map<Document, Block[]>();
    for (const document of this.docs.all()) {
      const bytes = files.get(document.name);
      if (!bytes) continue;
      changed.set(document, yield* document.stagingText(bytes));
      this.unpublished.add(document);
      yield;
      if (!document.isArchive || !files.has(this.docs.main.name)) continue;
      // A card may be on its way into the archive or out of it, and its new file is written first.
      const hasShrunk = bytes.length < byteLength(document.base ?? []);
      this.movedInto.add(hasShrunk ? this.docs.main : document);
    }
    this.diagnosed = null;
    return yield* this.catalog.rebuilding(changed);
  }

  private newSource(document: Document): Source {
    const isMain = document === this.docs.main;
    return {
      path: document.path,
      concerns: (name): boolean => {
        const isSibling = this.docs.isRotatedName(name) || this.docs.isRescuedName(name);
        this.needsRelisting ||= isSibling;
        return name === document.name || (isMain && isSibling);
      },
      refresh: (suspect): boolean => {
        const changed = document.file.refresh(suspect);
        if (changed) this.reread.add(document);
        this.needsRelisting ||= changed;
        return changed;
      },
      looksSaved: () => document.file.looksSaved(),
    };
  }

  private relist(): void {
    this.needsRebuilding = this.docs.relist() || this.needsRebuilding;
    this.diagnosed = null;
    for (const document of this.docs.rotated) {
      if (document.file.refresh()) this.reread.add(document);
    }
    this.needsRelisting = false;
  }

  private rebuild(changed: ReadonlyMap<Document, readonly Block[]>): Reload {
    this.diagnosed = null;
    return this.catalog.rebuild(changed);
  }

  private staged(): Document[] {
    return this.docs.all().filter((document) => document.isStaged);
  }

  private diagnostics(): Diagnostics {
    return (this.diagnosed ??= diagnose(this.docs));
  }
}
