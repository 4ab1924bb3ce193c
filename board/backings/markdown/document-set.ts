// The files of one markdown board (its document and the archives beside it), and the problems in
// them, each with a path and a line.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { systemCode } from '../../model/errors.js';
import { realPathOf } from '../durable.js';
import { Document } from './document.js';
import { detectLayout } from './layout.js';
import type { Layout, LayoutOptions } from './settings.js';

const ROTATED = /^\.archive-\d{4}-\d\d-\d\d(?:-\d+)?\.md$/;

export class DocumentSet {
  layout: Layout;
  readonly main: Document;
  readonly archive: Document;
  /** Newest first. */
  rotated: Document[] = [];
  /** Files that hold a save which could not be merged. */
  rescued: string[] = [];

  constructor(
    path: string,
    public options: LayoutOptions,
  ) {
    this.layout = options.layout ?? 'sections';
    this.main = new Document(path, false, this);
    this.archive = new Document(`${path}.archive.md`, true, this);
  }

  /** In order of precedence: of several copies of a card, the first one counts. */
  all(): Document[] {
    return [this.main, this.archive, ...this.rotated];
  }

  named(name: string): Document | undefined {
    return this.all().find((document) => document.name === name);
  }

  /** Detects the layout, unless one is configured, and says whether it changed. */
  adoptLayout(content: Buffer): boolean {
    const layout = this.options.layout ?? detectLayout(content);
    if (layout === this.layout) return false;
    this.layout = layout;
    for (const document of this.all()) document.setParts([]);
    return true;
  }

  isRotatedName(name: string): boolean {
    const own = basename(this.main.path);
    return name.startsWith(own) && ROTATED.test(name.slice(own.length));
  }

  isRescuedName(name: string): boolean {
    return name.startsWith(basename(this.main.path)) && name.includes('.rescued-');
  }

  owns(realPath: string): boolean {
    if (this.all().some((document) => realPathOf(document.path) === realPath)) return true;
    const isBeside = dirname(realPath) === realPathOf(dirname(this.main.path));
    return isBeside && this.isRotatedName(basename(realPath));
  }

  /** Looks for rotated archives that came or went, and says whether any did. */
  relist(): boolean {
    const folder = dirname(this.main.path);
    const names = namesIn(folder);
    this.rescued = names
      .filter((name) => this.isRescuedName(name))
      .map((name) => join(folder, name));
    const known = new Map(this.rotated.map((document) => [document.path, document]));
    const listed = names
      .filter((name) => this.isRotatedName(name))
      .map((name) => join(folder, name));
    const unwritten = this.rotated.filter((each) => each.isStaged).map((each) => each.path);
    const paths = [...new Set([...listed, ...unwritten])].toSorted((a, b) =>
      b.slice(0, -3).localeCompare(a.slice(0, -3), 'en', { numeric: true }),
    );
    this.rotated = paths.map((path) => known.get(path) ?? new Document(path, true, this));
    return paths.length !== known.size || paths.some((path) => !known.has(path));
  }

  /** Moves the archive's cards to a new dated document. */
  rotate(today: string): void {
    const taken = new Set(this.rotated.map((document) => document.path));
    let path = `${this.main.path}.archive-${today}.md`;
    for (let count = 2; taken.has(path) || existsSync(path); count += 1) {
      path = `${this.main.path}.archive-${today}-${count}.md`;
    }
    const dated = new Document(path, true, this);
    dated.habits = this.archive.habits;
    dated.setParts(this.archive.parts);
    dated.isStaged = true;
    this.rotated.unshift(dated);
    this.archive.setParts([]);
    this.archive.isStaged = true;
  }

  /** Forgets the dated archives of a rotation that was discarded. */
  dropUnwritten(): void {
    this.rotated = this.rotated.filter((each) => !each.isStaged || each.base !== null);
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR') return [];
    throw error;
  }
}
