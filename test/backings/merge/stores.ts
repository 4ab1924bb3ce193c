// A board's files in memory, changed as verbs and people change them.
import type { StoreConfig } from '../../../board/backings/descriptor.js';
import { firstVersion, nextVersion, readVersion } from '../../../board/backings/files/card-file.js';
import { mergeFiles } from '../../../board/backings/index.js';
import { Catalog } from '../../../board/backings/markdown/catalog.js';
import { diagnose } from '../../../board/backings/markdown/diagnostics.js';
import { DocumentSet } from '../../../board/backings/markdown/document-set.js';
import { starterText } from '../../../board/backings/markdown/layout.js';
import { Stager } from '../../../board/backings/markdown/stager.js';
import { CardSet } from '../../../board/model/card-set.js';
import type { Family } from '../../../board/model/card.js';
import { findLinkProblems } from '../../../board/model/link-problems.js';
import { atOnce } from '../../../board/model/work.js';

export type Kind = 'sections' | 'lanes' | 'files';
export const KINDS: readonly Kind[] = ['sections', 'lanes', 'files'];
export const DOCUMENT = '/board/BOARD.md';
export const ARCHIVE = `${DOCUMENT}.archive.md`;

export class Store {
  constructor(
    readonly kind: Kind,
    readonly files = new Map<string, Buffer>(),
  ) {}

  static empty(kind: Kind): Store {
    return kind === 'files' ? new Store(kind) : Store.of(kind, starterText(kind));
  }

  static of(kind: Kind, document: string | Buffer, archive?: string): Store {
    const store = new Store(kind, new Map([[DOCUMENT, Buffer.from(document)]]));
    if (archive !== undefined) store.write(archive, ARCHIVE);
    return store;
  }

  copy(): Store {
    return new Store(this.kind, new Map(this.files));
  }

  read(path = DOCUMENT): string {
    return this.files.get(path)?.toString() ?? '';
  }

  write(text: string, path = DOCUMENT): this {
    this.files.set(path, Buffer.from(text));
    return this;
  }

  /** A copy with a hand edit. */
  edited(from: string | RegExp, to: string, path = DOCUMENT): Store {
    const text = this.read(path).replace(from, to);
    if (text === this.read(path)) throw new Error(`${path} does not hold ${String(from)}`);
    return this.copy().write(text, path);
  }

  /** All files, each under its name. */
  text(): string {
    const paths = [...this.files.keys()].toSorted();
    return paths.map((path) => `==> ${path}\n${this.read(path)}`).join('');
  }

  cards(): CardSet {
    if (this.kind !== 'files') return this.open().catalog.cards;
    const families = this.versions().flatMap(({ family }) => (family ? [family] : []));
    const cards = new CardSet(() => families);
    cards.replace([], families);
    return cards;
  }

  problems(): string[] {
    const own =
      this.kind === 'files'
        ? this.versions().flatMap(({ problems }) => problems)
        : diagnose(this.open().docs).problems;
    return [...own, ...findLinkProblems(this.cards())].map(({ code }) => code);
  }

  /** Changes the family of this card as a verb would; with no such card, adds one. */
  change(id: string, edit: (family: Family) => Family | null): this {
    if (this.kind === 'files') return this.changeFile(id, edit);
    const { docs, catalog } = this.open();
    const card = catalog.cards.get(id);
    const before = card ? catalog.cards.familyOf(card) : null;
    const stager = new Stager(docs, catalog, () => diagnose(docs));
    atOnce(stager.staging([{ before, after: edit(before!) }]));
    for (const document of docs.all()) {
      if (document.isStaged) this.files.set(document.path, Buffer.concat(document.content()));
    }
    return this;
  }

  private changeFile(id: string, edit: (family: Family) => Family | null): this {
    const path = `/board/${id}.json`;
    const old = this.files.has(path) ? readVersion(path, [this.files.get(path)!]) : null;
    const after = edit(old?.family as Family);
    const version = after && (old ? nextVersion(path, old, after) : firstVersion(path, after, 1));
    if (version) this.files.set(path, Buffer.concat(version.content!));
    else this.files.delete(path);
    return this;
  }

  private versions() {
    return [...this.files].map(([path, bytes]) => readVersion(path, [bytes]));
  }

  private open() {
    const docs = new DocumentSet(DOCUMENT, {
      layout: this.kind === 'lanes' ? 'lanes' : 'sections',
    });
    const catalog = new Catalog(docs);
    const documents = docs.all().filter(({ path }) => this.files.has(path));
    catalog.rebuild(
      new Map(documents.map((each) => [each, each.recut([this.files.get(each.path)!]).blocks])),
    );
    return { docs, catalog };
  }
}

export function merged(base: Store, ours: Store, theirs: Store): Store {
  const { kind } = base;
  const board: StoreConfig =
    kind === 'files'
      ? { backing: 'files', path: '/board' }
      : { backing: 'markdown', path: DOCUMENT, layout: kind };
  const files = mergeFiles(board, { base: base.files, ours: ours.files, theirs: theirs.files });
  return new Store(kind, new Map(files));
}
