// People write `@ada`, `#api`, `"Fix the login"` or `[a, b]`. These functions take such marks off,
// so that a name, label or id means the same in a verb, a filter and a file.
import { canonicalId, isMessageId, isSubtaskKey } from './ids.js';
import { fold } from './text.js';

/** Text in quotes or brackets. No pattern can pass a second opening mark, so scans stay linear. */
const ENCLOSED = String.raw`"[^"]+"|“[^“”]+”|'[^']+'|‘[^‘’]+’|\[\[[^[\]]+\]\]|\[[^[\]]+\]`;
const IS_ENCLOSED = new RegExp(`^(?:${ENCLOSED})$`);
const LABEL = new RegExp(String.raw`(?:${ENCLOSED})(?=\s*(?:,|$))|[^,\s][^,]*`, 'g');
const REFERENCE = new RegExp(
  String.raw`["“][^"”]{0,4000}["”]|(?:${ENCLOSED})(?![^\s,;.])|[^\s,;]+`,
  'g',
);

function unwrapped(text: string): string {
  if (!IS_ENCLOSED.test(text)) return text;
  const width = text.startsWith('[[') ? 2 : 1;
  return text.slice(width, -width).trim() || text;
}

function withoutMarks(text: string, lead: RegExp): string {
  if (/^\w/.test(text)) return text;
  const bare = unwrapped(text).replace(lead, '');
  return bare === text ? text : withoutMarks(bare, lead);
}

/** The name of a person, a worker or a machine. */
export function bareName(text: string): string {
  return withoutMarks(text, /^@+(?=[^@\s])/);
}

export function bareLabel(text: string): string {
  return withoutMarks(text, /^#+(?=[^#\s])/);
}

/** An id, a readable id or a title. `^` is how Obsidian writes a block's id. */
export function bareReference(text: string): string {
  if (/^\w/.test(text)) return text;
  return withoutMarks(text.replace(/^`([^`]+)`$/, '$1'), /^[#^]+(?=[^#^\s])/);
}

/** Two names are the same if their keys are. */
export function nameKey(name: string): string {
  return bareName(name).toLowerCase();
}

/** Two labels are the same if their keys are. */
export function labelKey(label: string): string {
  return fold(bareLabel(label));
}

/** Two references are the same if their keys are. Imported ids hash it, so it must not change. */
export function referenceKey(reference: string): string {
  return bareReference(reference).toLowerCase();
}

/** Two names of saved views are the same if their keys are. */
export function viewKey(name: string): string {
  return name.normalize().toLowerCase();
}

/** Of labels that are the same, the first spelling stays. */
export function distinctLabels(labels: readonly string[]): string[] {
  const seen = new Set<string>();
  return labels.filter((label) => !seen.has(labelKey(label)) && seen.add(labelKey(label)));
}

export function isSameName(one: string | null | undefined, other: string): boolean {
  return typeof one === 'string' && nameKey(one) === nameKey(other);
}

/** One item of a list: as it was written, and what it means. */
export interface ListItem {
  readonly written: string;
  readonly value: string;
}

export function splitLabels(text: string): ListItem[] {
  const list = /^\[([^[\]]*)\]$/.exec(text)?.[1] ?? text;
  return (list.match(LABEL) ?? [])
    .flatMap((item) => (IS_ENCLOSED.test(item) ? item : item.split(/\s(?=#\S)/)))
    .map((item) => item.trim())
    .filter((written) => written !== '')
    .map((written) => ({ written, value: bareLabel(written) }));
}

/** A title keeps its quotes, so that it is still one item when the list is written again. */
function referenceIn(written: string): string {
  if (!/^["“].*["”]$/s.test(written) && !IS_ENCLOSED.test(written)) {
    return canonicalId(written.replace(/^[`^]/, '').replace(/[`.]$/, ''));
  }
  const inner = written.startsWith('[') ? unwrapped(written) : written.slice(1, -1);
  return isMessageId(inner) || isSubtaskKey(inner) ? inner : `"${inner}"`;
}

/** References to cards and messages. Commas, semicolons and spaces separate them. */
export function splitReferences(text: string): ListItem[] {
  // Brackets with no comma or quote in them hold one reference, which may have spaces.
  const list = /^\[((?:[^[\],"“]*[,"“][^[\]]*)?)\]$/.exec(text)?.[1] ?? text;
  return (list.match(REFERENCE) ?? []).map((written) => ({ written, value: referenceIn(written) }));
}

/** A `--label` is one label, such as `issue #12`, unless it is a row of tags. */
export function readLabelFlags(flags: readonly string[] = []): string[] {
  const labels = flags.flatMap((flag) => (flag.startsWith('#') ? flag.split(/\s(?=#\S)/) : flag));
  return distinctLabels(labels.map((label) => bareLabel(label.trim())));
}
