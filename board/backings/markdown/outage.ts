// Why a document cannot be taken as a board at all.
import type { Problem } from '../../model/problems.js';
import type { Document } from './document.js';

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
