// Takes a file's encoding and line ends off for parsing, and puts them back for writing.
import { byteLength } from '../../model/content.js';
import { type Encoding, fromUtf8, toUtf8 } from '../text-encoding.js';
import { CR, LF } from './blocks.js';
import { type Habits, habitsOf } from './card-text.js';

/** A file's encoding and line ends. Parsing sees only UTF-8 that ends with a line end. */
export interface Form {
  readonly encoding: Encoding;
  readonly habits: Habits;
  readonly hasLastLineEnd: boolean;
}

export function readForm(bytes: Buffer = Buffer.alloc(0)): { form: Form; utf8: Buffer } {
  const { utf8, encoding } = toUtf8(bytes);
  const hasLastLineEnd = utf8.length === 0 || utf8.at(-1) === LF || utf8.at(-1) === CR;
  return { form: { encoding, habits: habitsOf(utf8), hasLastLineEnd }, utf8 };
}

/** `slices` are UTF-8. The last one ends with a whole line end. */
export function inForm(slices: readonly Buffer[], form: Form): readonly Buffer[] {
  let text = slices;
  const last = slices.at(-1);
  if (last && !form.hasLastLineEnd) {
    text = slices.with(-1, last.subarray(0, last.at(-1) === LF && last.at(-2) === CR ? -2 : -1));
  }
  // An empty file would look like a save in progress.
  return fromUtf8(byteLength(text) > 0 ? text : [Buffer.from(form.habits.eol)], form.encoding);
}
