// Turns the notes on a shelf's parts into problems with a path and a line.
import type { Problem } from '../../model/problems.js';
import type { Document } from './document.js';
import type { Note } from './notes.js';
import type { Part } from './part.js';
import type { Shelf } from './shelf.js';

export interface Survey {
  readonly problems: readonly Problem[];
  /** Cards that conflict markers touch or enclose, each with the line of a marker. */
  readonly conflicted: ReadonlyMap<Part, number>;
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

function outdatedCopy(part: Part): Note {
  const id = part.written?.members[0].card.id;
  const message = `a newer copy of ${id} is on the board, so this one is not read; remove it, or give it another id`;
  return { code: 'outdated_copy', severity: 'warning', message, at: 0 };
}

export function surveyShelf(shelf: Shelf): Survey {
  const problems: Problem[] = shelf.rescued.map((path) => ({
    code: 'rescued_save',
    severity: 'error',
    message:
      'this save crossed with a write to the same lines; copy what you want from it into the board, then delete it',
    path,
    line: null,
  }));
  const conflicted = new Map<Part, number>();
  for (const document of shelf.documents()) {
    let openConflict: number | null = null;
    for (const part of document.parts) {
      if (openConflict !== null) conflicted.set(part, openConflict);
      if (part.written && !part.family)
        problems.push(placeNote(document, part, outdatedCopy(part)));
      for (const note of part.notes) {
        if (note.severity === 'hint') continue;
        const problem = placeNote(document, part, note);
        problems.push(problem);
        if (note.code !== 'conflict_marker') continue;
        if (!conflicted.has(part)) conflicted.set(part, problem.line ?? 0);
        openConflict = note.opensConflict ? problem.line : null;
      }
    }
  }
  return { problems, conflicted };
}

const DEFECTS = {
  missing: 'the document is missing; put it back, or run `init` to start a new one',
  empty: 'the document is empty; put its text back, or run `init` to start anew',
  foreign: 'the document is not UTF-8, nor whole UTF-16 with a byte order mark; save it as UTF-8',
} as const;

export function outageOf(document: Document): Problem | null {
  const defect = document.defect();
  if (defect === null || (document.isArchive && defect !== 'foreign')) return null;
  const code = defect === 'foreign' ? 'unknown_encoding' : `document_${defect}`;
  return { code, severity: 'error', message: DEFECTS[defect], path: document.path, line: null };
}
