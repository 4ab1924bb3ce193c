import { basename, dirname, join } from 'node:path';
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
import { requireCardLimit } from './card-limit.js';
import { Catalog } from './catalog.js';
import { headingOver } from './defined-lanes.js';
import { type Diagnostics, DocumentSet, diagnose, placeNote } from './document-set.js';
import { type Document, authorsProse } from './document.js';
import { freeIds, seriesOf } from './id-series.js';
import { starterText } from './layout.js';
import { areInOneList } from './list-edits.js';
import { compareMarkdown } from './merge/compare-markdown.js';
import { mergingMarkdown } from './merge/merge-markdown.js';
import type { Note } from './notes.js';
import { groupNamedIn } from './placer.js';
import { rereadingOf } from './rereading.js';
import type { FixedLayout, LayoutOptions } from './settings.js';
import { Stager } from './stager.js';
import { PROSE_LIST } from './survey/unread.js';
import { viewsIn, writeView } from './views.js';

/** So many of the last parts show which ids a document uses. */
const SAMPLED_PARTS = 200;

const meantAsCard = ({ code }: Note): boolean =>
  ['plain_heading', 'loose_checkbox', 'unread_task'].includes(code);

/** A board in a markdown document and its archives. */
export class MarkdownBacking implements Backing {
  readonly keepsTimes: boolean = false;
  readonly cards: CardSet;
  readonly locate: Locate = (card, part) => this.catalog.locate(card, part);
  readonly lanes: WrittenLanes = {
    isChecklist: () => this.docs.layout === 'lanes' && this.docs.main.laneMap.lanes.length === 0,
    all: () =>
      this.docs.main.laneMap.lanes.map(({ name, stage, heading }) =>
        heading === undefined ? { name, stage } : { name, stage, heading },
      ),
    topics: () =>
      this.docs.main.laneMap.groups.flatMap(({ name, lane }) =>
        lane?.level === 0 ? { name, stage: 'todo' } : [],
      ),
    laneOf: (card) =>
      headingOver(this.catalog.placeOf(this.cards.familyOf(card)).part, this.docs.options),
    define: (defined, former) => {
      this.docs.options = { ...this.docs.options, defined, former };
      this.needsRebuilding = true;
    },
  };
  readonly groups: WrittenGroups = {
    takes: (name) => this.docs.layout === 'lanes' || groupNamedIn(this.docs.main, name) !== null,
    groupsOf: (card) => {
      const names: string[] = [];
      for (
        let { group } = this.catalog.placeOf(this.cards.familyOf(card)).part;
        group;
        group = group.parent
      )
        names.push(group.name);
      return names;
    },
    areInOneList: (...cards) => {
      const [one, other] = cards.map((card) => this.catalog.placeOf(this.cards.familyOf(card)));
      return !!one && one.document === other?.document && areInOneList(one.part, other.part);
    },
  };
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
  /** The hints that already applied before the last save, and so are not shown again. */
  private oldHints: ReadonlySet<string> | null = null;

  constructor(path: string, homeTag: string, options: LayoutOptions = {}) {
    this.docs = new DocumentSet(path, options);
    this.catalog = new Catalog(this.docs);
    this.cards = this.catalog.cards;
    this.stager = new Stager(this.docs, this.catalog, () => this.diagnostics());
    this.lateSaves = new LateSaves(homeTag);
    this.text = this.newText();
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
    if (main.parts.length > 0) this.oldHints = new Set(this.wouldBeCards().map((p) => p.message));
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
    this.oldHints = null;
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

  private newText(): EditableText {
    const { docs, catalog } = this;
    const pathOf = (name: string): string => join(dirname(docs.main.path), name);
    const loaded = (name: string): Block[] | undefined => docs.named(name)?.blocks();
    const options = (): FixedLayout => ({ ...docs.options, layout: docs.layout });
    return {
      hasFilePerCard: false,
      replacing: this.lateSaves,
      pathOf,
      nameOf: (realPath) =>
        docs.all().find(({ path }) => realPathOf(path) === realPath)?.name ?? basename(realPath),
      contentOf: (name) => docs.named(name)?.base ?? null,
      isBroken: () => this.failure !== null,
      hasConflict: (name) =>
        this.problems().some(
          ({ code, path }) => code === 'conflict_marker' && path === pathOf(name),
        ),
      companionsOf: (name) => docs.all().flatMap((each) => (each.name === name ? [] : each.name)),
      compare: (name, before, after) => {
        const file = { path: name, isArchive: name !== docs.main.name, loaded: loaded(name) };
        return compareMarkdown(file, options(), before, after);
      },
      merging: (versions) =>
        mergingMarkdown({ path: docs.main.path, ...options() }, versions, loaded),
      stage: (files) => atOnce(this.stagingText(files)),
      staging: (files) => this.stagingText(files),
      isIdWritten: (card) => catalog.writtenOf(card)?.card.id === card.id,
      acceptanceAsWritten: (card) => catalog.acceptanceOf(card),
      prose: () => {
        const starter = starterText(docs.layout);
        const texts = docs.all().map((document) => authorsProse(document, starter));
        return texts.filter((text) => text !== '').join('\n');
      },
      hints: () => {
        const { oldHints } = this;
        if (this.cards.size === 0) return this.wouldBeCards();
        return oldHints ? this.wouldBeCards().filter(({ message }) => !oldHints.has(message)) : [];
      },
    };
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

  private wouldBeCards(): Problem[] {
    const { main } = this.docs;
    return main.parts
      .filter((part) => part.notes.length > 0 || part.surveyNote)
      .flatMap((part) =>
        part.notes
          .concat(part.surveyNote ?? [])
          .filter(meantAsCard)
          .map((note) => placeNote(main, part, note)),
      );
  }
}
