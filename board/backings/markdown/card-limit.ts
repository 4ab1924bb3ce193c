// Refuses a document with far too many cards before parsing it, which could take gigabytes.
import { byteLength, joined } from '../../model/content.js';
import { tooManyCards } from '../../model/errors.js';
import { MAX_CARDS } from '../../model/limits.js';
import { splitLines } from '../../model/text.js';
import { toUtf8 } from '../text-encoding.js';
import { CR, LF } from './blocks.js';
import { Catalog } from './catalog.js';
import { DocumentSet } from './document-set.js';
import type { Document } from './document.js';
import { detectLayout } from './layout.js';
import type { LayoutOptions } from './settings.js';

const MIB = 1024 * 1024;
/** Below this estimate the document is parsed in full, and its cards are counted exactly. */
const FAR_TOO_MANY = MAX_CARDS * 1.25;
const PIECE_BYTES = 16 * 1024;
const SAMPLES = 8;

/** The headings that are open at the end of a text, outermost first. */
function openHeadings(text: string): string {
  const open: string[] = [];
  for (const [line, marks = ''] of text.matchAll(/^(#{1,6}) .{0,1000}/gm)) {
    open.length = marks.length;
    open.push(`${line}\n`);
  }
  return open.join('');
}

function cardsIn(text: string, options: LayoutOptions): number {
  const docs = new DocumentSet('piece', options);
  const catalog = new Catalog(docs);
  catalog.rebuild(new Map([[docs.main, docs.main.recut([Buffer.from(text)]).blocks]]));
  return catalog.cards.size;
}

const refused = new WeakSet<readonly Buffer[]>();

/** Counts cards piece by piece, with the enclosing headings in front of each: samples, then all. */
export function hasTooManyCards(bytes: Buffer, options: LayoutOptions = {}): boolean {
  const { utf8 } = toUtf8(bytes);
  const lineEnd = utf8.includes(LF) ? LF : CR;
  const nextLine = (at: number): number => at && (utf8.indexOf(lineEnd, at - 1) + 1 || utf8.length);
  const pieceAt = (at: number): string =>
    utf8.toString('utf8', nextLine(at), nextLine(at + PIECE_BYTES));
  const samples = Array.from({ length: SAMPLES }, (_, sample) =>
    pieceAt(Math.floor((utf8.length * sample) / SAMPLES)),
  );
  const seemsFewEnough = (countIn: (piece: string) => number): boolean => {
    const sampled = samples.reduce((sum, piece) => sum + countIn(piece), 0);
    return (sampled * utf8.length) / (SAMPLES * PIECE_BYTES) <= FAR_TOO_MANY;
  };
  // A card has at least one line, and lines are quick to count.
  if (seemsFewEnough((piece) => splitLines(piece).length)) return false;

  const layout = options.layout ?? detectLayout(utf8.subarray(0, PIECE_BYTES));
  const count = (text: string): number => cardsIn(text, { ...options, layout });
  const opening = openHeadings(pieceAt(0));
  if (seemsFewEnough((piece) => count(opening + piece) - count(opening))) return false;

  let [cards, headings] = [0, ''];
  for (let at = 0; at < utf8.length && cards <= MAX_CARDS; at += PIECE_BYTES) {
    const text = headings + pieceAt(at);
    cards += count(text) - count(headings);
    headings = openHeadings(text);
  }
  return cards > MAX_CARDS;
}

/** Call before the document's new content is cut into blocks. */
export function requireCardLimit({ file, base, path }: Document, options: LayoutOptions): void {
  const { content } = file;
  if (!content) return;
  const size = byteLength(content);
  // Skip the count for a small document that has not grown much.
  if (size < 8 * MIB && size - byteLength(base ?? []) < 2 * MIB) return;
  if (!refused.has(content) && !hasTooManyCards(joined(content), options)) return;
  refused.add(content);
  throw tooManyCards(path);
}
