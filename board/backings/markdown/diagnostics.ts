// The problems in a board's documents, each with its file and line.
import type { Problem } from '../../model/problems.js';
import { linesOf } from './blocks.js';
import type { DocumentSet } from './document-set.js';
import { Document } from './document.js';
import { type Note, fault, warning } from './notes.js';
import type { Part } from './part.js';
import { unknownLaneWords } from './settings.js';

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
