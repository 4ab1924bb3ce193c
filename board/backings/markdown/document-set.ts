// The files of one markdown board (its document and the archives beside it), and the problems in
// them, each with a path and a line.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { systemCode } from '../../model/errors.js';
import type { Problem } from '../../model/problems.js';
import { realPathOf } from '../durable.js';
import { linesOf } from './blocks.js';
import { Document } from './document.js';
import { detectLayout } from './layout.js';
import { type Note, fault, warning } from './notes.js';
import type { Part } from './part.js';
import { type Layout, type LayoutOptions, unknownLaneWords } from './settings.js';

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

export interface Diagnostics {
  readonly problems: readonly Problem[];
  /** Cards that conflict markers touch or enclose, each with the line of a marker. */
  readonly conflicted: ReadonlyMap<Part, number>;
  readonly hasUnclosed: boolean;
}

export function placeNote(document: Document, part: Part, note: Note): Problem {
  const member = part.written?.members.findLastIndex(({ at }) => at <= note.at) ?? 0;
  return {
    code: note.code,
    severity: note.severity === 'error' ? 'error' : 'warning',
    message: note.message,
    path: document.path,
    line: document.lineOf(part) + note.at,
    cardId: part.family?.[member]?.id,
  };
}

function isMarker({ code }: Note): boolean {
  return code === 'conflict_marker';
}

/** Whether a conflict that starts here covers the later lines of the list item above it. */
function splitsItemAbove(part: Part, next: Part | undefined): boolean {
  const [, first = linesOf(next?.blocks ?? [])[0] ?? ''] = linesOf(part.blocks);
  return !/^(?:[-*+#]|\d+[.)] )/.test(first);
}

function findConflicted(document: Document, conflicted: Map<Part, number>): void {
  const { parts } = document;
  let open: number | null = null;
  let closed: number | null = null;
  for (const [at, part] of parts.entries()) {
    // Subtasks below a conflict belong to a card inside it.
    if (closed !== null && !(part.lane && /^\s/.test(linesOf(part.blocks)[0] ?? ''))) closed = null;
    const around = open ?? closed;
    if (around !== null) conflicted.set(part, around);
    for (const note of part.notes.filter(isMarker)) {
      const line = document.lineOf(part) + note.at;
      const above = parts[at - 1];
      if (!conflicted.has(part)) conflicted.set(part, line);
      if (open === null && part.lane && above?.written && splitsItemAbove(part, parts[at + 1])) {
        if (note.at === 0) conflicted.set(above, line);
      }
      [open, closed] = note.opensConflict ? [line, null] : [null, line];
    }
  }
}

export function diagnose(docs: DocumentSet): Diagnostics {
  const problems: Problem[] = docs.rescued.map((path) => ({
    code: 'rescued_save',
    severity: 'error',
    message:
      'this save crossed with a write to the same lines; copy what you want from it into the board, then delete it',
    path,
    line: null,
  }));
  for (const message of unknownLaneWords(docs.options.lanes)) {
    const place = { path: docs.main.path, line: null };
    const configured = `in the board's configuration, ${message}`;
    problems.push({ code: 'bad_setting', severity: 'warning', message: configured, ...place });
  }
  const conflicted = new Map<Part, number>();
  for (const document of docs.all()) {
    const hasConflict = (part: Part): boolean => part.notes.some(isMarker);
    const noted = document.parts.filter(
      ({ notes, surveyNote, family }) => notes.length > 0 || surveyNote || !family,
    );
    const isInConflict = noted.some(hasConflict);
    if (isInConflict) findConflicted(document, conflicted);
    for (const part of isInConflict ? document.parts : noted) {
      const report = (note: Note): number => problems.push(placeNote(document, part, note));
      if (part.surveyNote && part.surveyNote.severity !== 'hint') report(part.surveyNote);
      if (part.written && !part.family) {
        const message = `a newer copy of ${part.written.members[0].card.id} is on the board, so this one is not read; remove it, or give it another id`;
        report(warning('outdated_copy', message));
      }
      const line = part.lane && part.family ? conflicted.get(part) : undefined;
      if (line && !hasConflict(part)) {
        const message = `this card is in the git conflict at line ${line}; keep the text you want and remove the markers`;
        report(fault('conflict_marker', message));
      }
      for (const note of part.notes) if (note.severity !== 'hint') report(note);
    }
  }
  const hasUnclosed = problems.some(({ code }) => code === 'unclosed_block');
  return { problems, conflicted, hasUnclosed };
}
