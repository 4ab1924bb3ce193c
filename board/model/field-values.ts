// Reads the values of fields, as a person writes them in a file or on the command line.
import type { Reading } from './dates.js';
import { excerpt } from './text.js';

const PRIORITY_WORDS: ReadonlyMap<string, number> = new Map([
  ['urgent', 3],
  ['high', 2],
  ['medium', 1],
  ['normal', 0],
  ['none', 0],
  ['low', -1],
]);

export function readPriority(text: string): Reading<number> {
  const plain = text.trim().toLowerCase().replace('−', '-');
  const value = /^[+-]?\d{1,15}$/.test(plain) ? Number(plain) || 0 : PRIORITY_WORDS.get(plain);
  return value === undefined
    ? { problem: `"${excerpt(text)}" is not an integer or one of urgent, high, medium, low` }
    : { value };
}

export interface Workspace {
  readonly kind: 'scratch' | 'dir' | 'worktree';
  readonly path: string | null;
}

export function readWorkspace(text: string): Reading<Workspace> {
  const [, word = '', path = null] = /^(\w+)(?::\s*(.+))?$/s.exec(text) ?? [];
  const kind = word.toLowerCase();
  if (kind === 'worktree' || (kind === 'dir' && path) || (kind === 'scratch' && !path)) {
    return { value: { kind, path } };
  }
  return { problem: `"${excerpt(text)}" is not scratch, dir:PATH, worktree or worktree:REPO` };
}

export function readMetadata(text: string): Reading<string> {
  try {
    JSON.parse(text);
    return { value: text };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { problem: `"${excerpt(text)}" is not JSON (${excerpt(error.message)})` };
  }
}
