// Refuses a document with far too many cards, which would cost gigabytes to read whole and count.
import { tooManyCards } from '../../model/errors.js';
import { MAX_CARDS } from '../../model/limits.js';
import { toUtf8 } from '../text-encoding.js';
import { byteLength, joined } from '../tracked-file.js';
import { CR, LF } from './blocks.js';
import { Catalog } from './catalog.js';
import type { Document } from './document.js';
import { detectLayout } from './layout.js';
import type { LayoutOptions } from './settings.js';
import { Shelf } from './shelf.js';

const MIB = 1024 * 1024;
/** Up to here the board reads the document and counts exactly. */
const FAR_TOO_MANY = MAX_CARDS * 1.25;
const PIECE_BYTES = 16 * 1024;
const SAMPLES = 8;

function hasMoreLines(text: Buffer, lineEnd: number, most: number): boolean {
  let lines = 0;
  for (let at = text.indexOf(lineEnd); at >= 0 && lines <= most; at = text.indexOf(lineEnd, at + 1))
    lines += 1;
  return lines > most;
}

/** The headings that are open at the end of a text, outermost first. */
function openHeadings(text: string): string {
  const open: string[] = [];
  for (const [line, marks = ''] of text.matchAll(/^(#{1,6}) .{0,1000}/gm)) {
    open.length = marks.length;
    open.push(`${line}\n`);
  }
  return open.join('');
}

/** Reads a text a piece at a time, each under the headings that it stands under. */
class Headcount {
  constructor(
    private readonly text: Buffer,
    private readonly lineEnd: number,
    private readonly options: LayoutOptions,
  ) {}

  estimate(): number {
    const { length } = this.text;
    const headings = openHeadings(this.piece(0));
    let cards = 0;
    for (let sample = 0; sample < SAMPLES; sample += 1) {
      cards += this.cardsUnder(headings, this.piece(Math.floor((length * sample) / SAMPLES)));
    }
    return (cards * length) / (SAMPLES * PIECE_BYTES);
  }

  exceeds(most: number): boolean {
    let [cards, headings] = [0, ''];
    for (let at = 0; at < this.text.length && cards <= most; at += PIECE_BYTES) {
      const piece = this.piece(at);
      cards += this.cardsUnder(headings, piece);
      headings = openHeadings(headings + piece);
    }
    return cards > most;
  }

  /** The lines that start in the stretch from this byte. */
  private piece(from: number): string {
    const { text, lineEnd } = this;
    const nextLine = (at: number): number =>
      at && (text.indexOf(lineEnd, at - 1) + 1 || text.length);
    return text.toString('utf8', nextLine(from), nextLine(from + PIECE_BYTES));
  }

  private cardsUnder(headings: string, piece: string): number {
    return this.cardsIn(headings + piece) - this.cardsIn(headings);
  }

  private cardsIn(text: string): number {
    const shelf = new Shelf('piece', this.options);
    const catalog = new Catalog(shelf);
    catalog.rebuild(new Map([[shelf.main, shelf.main.recut([Buffer.from(text)]).blocks]]));
    return catalog.cards.size;
  }
}

const refused = new WeakSet<readonly Buffer[]>();

export function isCrowded(bytes: Buffer, options: LayoutOptions = {}): boolean {
  const { utf8 } = toUtf8(bytes);
  const lineEnd = utf8.includes(LF) ? LF : CR;
  if (!hasMoreLines(utf8, lineEnd, FAR_TOO_MANY)) return false;
  const layout = options.layout ?? detectLayout(utf8.subarray(0, PIECE_BYTES));
  const count = new Headcount(utf8, lineEnd, { ...options, layout });
  return count.estimate() > FAR_TOO_MANY && count.exceeds(MAX_CARDS);
}

/** Call before the document's new content is cut into blocks. */
export function requireCountable({ file, base, path }: Document, options: LayoutOptions): void {
  const { content } = file;
  if (!content) return;
  const size = byteLength(content);
  // An everyday edit to an everyday board pays nothing for this.
  if (size < 8 * MIB && size - byteLength(base ?? []) < 2 * MIB) return;
  if (!refused.has(content) && !isCrowded(joined(content), options)) return;
  refused.add(content);
  throw tooManyCards(path);
}
