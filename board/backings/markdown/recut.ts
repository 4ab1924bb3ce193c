// Cuts a new version of a file, keeping the blocks that an edit left alone.
import { type Block, lengthOf, moveBlocks } from './blocks.js';
import { cutBlocks } from './cut.js';
import type { Layout } from './settings.js';

/** How many blocks may leave one place at once without those after them being read again. */
const LOOK_AHEAD = 64;

/** Blocks whose reading reaches past their own end. */
function isEntangled(block: Block): boolean {
  return block.flaws.some(({ code }) => code === 'unclosed_block' || code === 'conflict_marker');
}

/** The length of the run that `equal` holds for, by bisection so that memcmp does the work. */
function longestRun(limit: number, equal: (from: number, to: number) => boolean): number {
  let [low, high] = [0, limit];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (equal(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

function commonEnds(old: Buffer, next: Buffer): { prefix: number; suffix: number } {
  const limit = Math.min(old.length, next.length);
  const prefix = longestRun(limit, (from, to) => old.compare(next, from, to, from, to) === 0);
  const suffix = longestRun(limit - prefix, (from, to) => {
    const tail = (bytes: Buffer): Buffer => bytes.subarray(bytes.length - to, bytes.length - from);
    return tail(old).equals(tail(next));
  });
  return { prefix, suffix };
}

/** How many blocks from the start of the list fit in so many bytes. */
function countWithin(blocks: readonly Block[], bytes: number): number {
  let left = bytes;
  const first = blocks.findIndex((block) => (left -= block.length) < 0);
  return first < 0 ? blocks.length : first;
}

function isSame(a: Block | undefined, b: Block): a is Block {
  if (a?.length !== b.length || a.kind !== b.kind || a.flaws.length + b.flaws.length > 0) {
    return false;
  }
  return a.buffer.compare(b.buffer, b.start, b.start + b.length, a.start, a.start + a.length) === 0;
}

/** A card that is moved changes two places, and all the cards between them are as they were. */
function withOldBlocks(fresh: readonly Block[], old: readonly Block[]): Block[] {
  let next = 0;
  return fresh.map((block) => {
    // Prose can be front matter in one place and not in another.
    if (block.kind === 'prose') return block;
    for (let at = next; at < Math.min(old.length, next + LOOK_AHEAD); at += 1) {
      const known = old[at];
      if (!isSame(known, block)) continue;
      next = at + 1;
      return known;
    }
    return block;
  });
}

export function recutBlocks(
  old: readonly Block[],
  oldBytes: Buffer,
  next: Buffer,
  layout: Layout,
): Block[] {
  const { prefix, suffix } = commonEnds(oldBytes, next);
  const entangled = old.findIndex(isEntangled);
  // An edit to a heading joins its lines to the block before, so start one block early.
  const untouched = Math.max(0, countWithin(old, prefix) - 1);
  const head = old.slice(0, entangled < 0 ? untouched : Math.min(untouched, entangled));
  const start = lengthOf(head);
  const anchorAt = old.length - (entangled < 0 ? countWithin(old.toReversed(), suffix) : 0);
  const [anchor, tail] = [old[anchorAt], old.slice(anchorAt + 1)];
  let middle = cutBlocks(next, { start, end: next.length - lengthOf(tail) }, layout);
  const last = middle.at(-1);
  // The tail stands only if the scan came to the unchanged block before it with nothing left open.
  const inStep =
    last?.length === anchor?.length && last?.kind === anchor?.kind && last?.level === anchor?.level;
  let blocks: Block[];
  if (anchor && inStep && !middle.some(isEntangled)) {
    const between = withOldBlocks(middle.slice(0, -1), old.slice(head.length, anchorAt));
    blocks = head.concat(between, anchor, tail);
  } else {
    if (tail.length > 0) middle = cutBlocks(next, { start, end: next.length }, layout);
    blocks = head.concat(withOldBlocks(middle, old.slice(head.length)));
  }
  moveBlocks(blocks, next);
  return blocks;
}
