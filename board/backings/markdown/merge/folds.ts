// Finds the cards that a merge need not read.
import { type Versions, each } from '../../merge/versions.js';
import { type Block, headingOf } from '../blocks.js';
import type { Layout } from '../settings.js';
import type { Range } from '../syntax.js';
import { type CutFile, GONE } from './cut-versions.js';

/**
 * A fold is a long run of cards that neither side changed, which the merge copies without parsing.
 * Each is keyed by the block that it follows.
 */
export type Folds = ReadonlyMap<Block, readonly Block[]>;

const SHORTEST_RUN = 16;

/** Ranges of the base whose blocks follow each other in all three versions. */
function sharedRuns({ blocks, places }: CutFile, layout: Layout): Range[] {
  // A lane's heading decides how the cards below it are read.
  const fits = (block: Block): boolean =>
    layout === 'sections' || (block.kind === 'item' && !block.isInner);
  const runs: { start: number; end: number }[] = [];
  let [ourNext, theirNext, start] = [-1, -1, 0];
  blocks.base.forEach((block, at) => {
    const [ourPlace, theirPlace] = [places.ours[at] ?? GONE, places.theirs[at] ?? GONE];
    if (ourPlace === GONE || theirPlace === GONE || !fits(block)) return void (ourNext = -1);
    if (ourPlace !== ourNext || theirPlace !== theirNext) start = at;
    const last = runs.at(-1);
    if (last?.start === start) last.end = at + 1;
    else if (at + 1 - start >= SHORTEST_RUN) runs.push({ start, end: at + 1 });
    ourNext = ourPlace + 1;
    theirNext = theirPlace + 1;
  });
  return runs;
}

/** Whether it starts a card, whatever else the document holds. */
export function surelyStartsCard(block: Block, layout: Layout): boolean {
  const { hasBox, hasStatus, lead } = headingOf(block);
  return layout === 'lanes'
    ? block.kind === 'item' && hasBox
    : hasStatus || lead?.needsPeer === false;
}

/** Whole cards stay at both ends of a fold, so the text around it reads as it did. */
export function foldedRanges(file: CutFile, layout: Layout): Range[] {
  const startsCard = (block: Block): boolean => surelyStartsCard(block, layout);
  return sharedRuns(file, layout).flatMap((range) => {
    const run = file.blocks.base.slice(range.start, range.end);
    const first = run.findIndex(startsCard);
    const start = run.findIndex((block, at) => at > first && startsCard(block));
    const end = run.findLastIndex(startsCard);
    return start > 0 && start < end ? { start: range.start + start, end: range.start + end } : [];
  });
}

export function foldsIn(file: CutFile, layout: Layout): Folds {
  const { base } = file.blocks;
  const folds = new Map<Block, Block[]>();
  for (const { start, end } of foldedRanges(file, layout)) {
    const above = base[start - 1];
    if (above) folds.set(above, base.slice(start, end));
  }
  return folds;
}

export function folded(blocks: Versions<readonly Block[]>, folds: Folds): Versions<Block[]> {
  return each(blocks, (list) => {
    const shown: Block[] = [];
    for (let at = 0, block = list[0]; block; block = list[at]) {
      shown.push(block);
      at += 1 + (folds.get(block)?.length ?? 0);
    }
    return shown;
  });
}
