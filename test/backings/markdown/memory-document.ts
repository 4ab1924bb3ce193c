import type { FamilyChange } from '../../../board/backings/backing.js';
import { lengthOf, slicesOf } from '../../../board/backings/markdown/blocks.js';
import { Catalog } from '../../../board/backings/markdown/catalog.js';
import { type Diagnostics, diagnose } from '../../../board/backings/markdown/diagnostics.js';
import { DocumentSet } from '../../../board/backings/markdown/document-set.js';
import type { Document } from '../../../board/backings/markdown/document.js';
import type { Layout, LayoutOptions } from '../../../board/backings/markdown/settings.js';
import { Stager } from '../../../board/backings/markdown/stager.js';
import type { Family } from '../../../board/model/card.js';
import { joined } from '../../../board/model/content.js';
import type { Problem } from '../../../board/model/problems.js';
import { atOnce } from '../../../board/model/work.js';

/** A card with its subtasks, and where its lines are in `MemoryDocument.text()`. */
interface PlacedFamily {
  readonly family: Family;
  readonly start: number;
  /** Past the blank lines that follow the card. */
  readonly end: number;
  readonly lane: string | null;
}

/** One version of a board's document or archive, read and changed without touching the disk. */
export class MemoryDocument {
  private readonly docs: DocumentSet;
  private readonly catalog: Catalog;
  private readonly document: Document;
  private diagnosed: Diagnostics | null = null;

  /** Give an archive the layout of its board, which its own text may not show. */
  constructor(bytes: Buffer, options: LayoutOptions & { readonly isArchive?: boolean } = {}) {
    this.docs = new DocumentSet('board', options);
    this.docs.adoptLayout(bytes);
    this.catalog = new Catalog(this.docs);
    this.document = options.isArchive ? this.docs.archive : this.docs.main;
    this.catalog.rebuild(new Map([[this.document, this.document.recut([bytes]).blocks]]));
  }

  get layout(): Layout {
    return this.docs.layout;
  }

  families(): PlacedFamily[] {
    let end = 0;
    return this.document.parts.flatMap(({ blocks, family, lane }) => {
      const start = end;
      end += lengthOf(blocks);
      return family ? [{ family, start, end, lane: lane?.level ? lane.name : null }] : [];
    });
  }

  problems(): readonly Problem[] {
    return this.diagnostics().problems;
  }

  /** Changes cards as a verb would. One that now belongs in the board's other file leaves this one. */
  apply(changes: readonly FamilyChange[]): void {
    atOnce(new Stager(this.docs, this.catalog, () => this.diagnostics()).staging(changes));
    this.diagnosed = null;
  }

  /** The text as UTF-8, with no byte order mark and with a last line end. */
  text(): Buffer {
    return joined(slicesOf(this.document.blocks()));
  }

  /** The text as the file had it, in its encoding. */
  bytes(): Buffer {
    return joined(this.document.content());
  }

  private diagnostics(): Diagnostics {
    return (this.diagnosed ??= diagnose(this.docs));
  }
}
