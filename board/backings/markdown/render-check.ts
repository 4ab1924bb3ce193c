import type { Root } from 'mdast';
import { remark } from 'remark';
import remarkGfm from 'remark-gfm';
import type { Processor } from 'unified';

/** remark's time grows faster than its input, and deep nesting overflows its stack. */
const MAX_CHARACTERS = 16_384;
const MAX_LINES = 400;
const DEEP_NESTING = /^[ \t>*+\-.)\d]{41}/m;
const MAX_INLINE_MARKS = 600;

let parser: Processor<Root, undefined, undefined, Root, string> | undefined;

function isSafeToParse(text: string): boolean {
  if (text.length > MAX_CHARACTERS || text.split('\n').length > MAX_LINES) return false;
  return !DEEP_NESTING.test(text) && (text.match(/[[\]*_~]/g)?.length ?? 0) <= MAX_INLINE_MARKS;
}

/** The syntax tree of a small piece of markdown; null when it would cost too much. */
export function parseCapped(text: string): Root | null {
  if (!isSafeToParse(text)) return null;
  parser ??= remark().use(remarkGfm).freeze();
  return parser.parse(text);
}

/**
 * Whether a renderer would take the next card's heading for part of this text, as it does after
 * an unclosed `<pre>`. Null when the text is too big to ask.
 */
export function swallowsWhatFollows(text: string): boolean | null {
  const tree = parseCapped(`${text}\n\n# next\n`);
  return tree && tree.children.at(-1)?.type !== 'heading';
}
