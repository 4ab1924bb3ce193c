// Gives a heading card another level.
import { splitAfterLineEnds } from '../../model/text.js';
import { wholeLines } from './blocks.js';
import { headingLevel, scanLines } from './scan.js';

/** The headings inside a card go deeper with it only if they must, since they may be part of its body. */
export function atLevel(text: string, from: number, to: number): string {
  if (from === to) return text;
  const lines = wholeLines(text);
  const headings = scanLines(lines).flatMap((mark, at) => (mark === 'heading' ? at : []));
  const mustFollow = headings.some((at) => at > 0 && headingLevel(lines, at) <= to);
  const moved = new Set(mustFollow ? headings : [0]);
  const shifted = (marks: string): string => '#'.repeat(Math.min(marks.length + to - from, 6));
  return splitAfterLineEnds(text)
    .map((line, at) => (moved.has(at) ? line.replace(/#(?<=^ *#)#*/, shifted) : line))
    .join('');
}
