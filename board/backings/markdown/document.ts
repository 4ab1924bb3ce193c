import { basename } from 'node:path';
import { type Content, byteLength, joined } from '../../model/content.js';
import { type Span, unsharedSpans } from '../../model/delta/changed-spans.js';
import type { Problem } from '../../model/problems.js';
import { isBlank, splitLines } from '../../model/text.js';
import { type Work, atOnce } from '../../model/work.js';
import { looksBinary, toUtf8 } from '../text-encoding.js';
import { TrackedFile } from '../tracked-file.js';
import {
  type Block,
  bytesOf,
  firstLineIn,
  linesOf,
  moveBlocks,
  slicesIn,
  slicesOf,
  textOf,
} from './blocks.js';
import { type Habits, habitsOf } from './card-text.js';
import { blocksOfText, recuttingBlocks } from './cut.js';
import { type Form, inForm, readForm } from './file-form.js';
import { type LaneMap, NO_LANES } from './lanes.js';
import { LineNumbers } from './line-numbers.js';
import { type Part, closedGap, gapOf, setGap, newPart } from './part.js';
import { type Layout, SETTINGS_COMMENT } from './settings.js';
import type { Survey } from './survey/survey.js';

const SPACE = 32;
/** Past this many slices, one copy of the whole text is cheaper than writing them one by one. */
const MAX_SLICES = 512;

const LOAD_ERRORS = {
  document_missing: 'the document is missing; put it back, or run `init` to start a new one',
  document_empty: 'the document is empty; put its text back, or run `init` to start anew',
  unknown_encoding:
    'the document is not UTF-8, nor whole UTF-16 with a byte order mark; save it as UTF-8',
} as const;

interface Recut {
  readonly blocks: Block[];
  /** Whether the new text is the old one with its end cut off. */
  readonly isTruncated: boolean;
  /** The old content, in one slice if it was joined here, so that a merge need not copy it again. */
  readonly before: Content | null;
}

/** One markdown file, as a list of parts that each keep their original bytes. */
export class Document {
  readonly name: string;
  readonly file: TrackedFile;
  parts: Part[] = [];
  /** Null in the sections layout. */
  survey: Survey | null = null;
  /** Set when a change may alter how the neighbouring parts are parsed. */
  needsRegrouping = false;
  habits: Habits = habitsOf();
  /** Whether the parts hold changes that the file does not. */
  isStaged = false;
  /** The content that the parts were parsed from. `file.content` may be newer. */
  base: readonly Buffer[] | null = null;
  private form: Form = readForm().form;
  private readonly lineNumbers = new LineNumbers();

  constructor(
    readonly path: string,
    readonly isArchive: boolean,
    private readonly docs: { readonly layout: Layout },
  ) {
    this.name = basename(path);
    this.file = new TrackedFile(path);
  }

  get layout(): Layout {
    return this.docs.layout;
  }

  get laneMap(): LaneMap {
    return this.survey ?? NO_LANES;
  }

  /** Why the board cannot be read from this file. An archive may be missing or empty. */
  loadError(): Problem | null {
    const { utf8 } = toUtf8(joined(this.file.content ?? []));
    const empty = this.file.content ? 'document_empty' : 'document_missing';
    if (utf8.length === 0 ? this.isArchive : !looksBinary(utf8)) return null;
    const code = utf8.length === 0 ? empty : 'unknown_encoding';
    return { code, severity: 'error', message: LOAD_ERRORS[code], path: this.path, line: null };
  }

  blocks(): Block[] {
    const blocks: Block[] = [];
    for (const part of this.parts) for (const block of part.blocks) blocks.push(block);
    return blocks;
  }

  /** Cuts a file's content into blocks. */
  recut(content: readonly Buffer[] | null): Recut {
    return atOnce(this.recutting(content));
  }

  *recutting(content: readonly Buffer[] | null): Work<Recut> {
    const { cutting, ...rest } = this.beginRecut(content);
    return { ...rest, blocks: yield* cutting };
  }

  private beginRecut(
    content: readonly Buffer[] | null,
  ): Omit<Recut, 'blocks'> & { cutting: Work<Block[]> } {
    const { base, form: oldForm } = this;
    const wasAsInFile = !this.isStaged && oldForm.encoding === 'utf-8' && oldForm.hasLastLineEnd;
    this.base = content;
    const { utf8, form } = readForm(joined(content ?? []));
    this.form = form;
    this.habits = form.habits;
    const next = form.hasLastLineEnd ? utf8 : Buffer.concat([utf8, Buffer.from(form.habits.eol)]);
    const old = this.blocks();
    const oldBytes = joined(slicesOf(old));
    const isTruncated =
      next.length < oldBytes.length && utf8.compare(oldBytes, 0, utf8.length) === 0;
    this.isStaged = false;
    const before = wasAsInFile && base && byteLength(base) === oldBytes.length ? [oldBytes] : base;
    const cutting = recuttingBlocks(old, oldBytes, next, this.docs.layout);
    return { cutting, isTruncated, before };
  }

  /** Cuts a text that the file is to get into blocks. */
  *stagingText(bytes: Buffer): Work<Block[]> {
    const { base } = this;
    const { cutting } = this.beginRecut([bytes]);
    this.base = base;
    this.isStaged = true;
    return yield* cutting;
  }

  setParts(parts: Part[]): void {
    this.parts = parts;
    this.lineNumbers.forget();
  }

  splice(at: number, count: number, parts: readonly Part[]): void {
    // Spreading a long list overflows the stack, and copying for each of many short ones is slow.
    if (parts.length < 1000) this.parts.splice(at, count, ...parts);
    else this.parts = this.parts.slice(0, at).concat(parts, this.parts.slice(at + count));
    for (let seam = at; seam <= at + parts.length; seam += 1) this.keepSeparate(seam);
    this.isStaged = true;
    this.lineNumbers.spliced(this.parts, at, count, parts.length);
  }

  /** Puts new parts in the places of old ones, in one pass. */
  replace(newer: ReadonlyMap<Part | undefined, Part>): void {
    const { parts } = this;
    const [only] = newer.size === 1 ? newer.keys() : [];
    // For one part, the engine's own search is much the quicker.
    let at = only ? parts.indexOf(only) : 0;
    for (let left = newer.size; left > 0 && at < parts.length; at += 1) {
      const part = newer.get(parts[at]);
      if (!part) continue;
      this.splice(at, 1, [part]);
      left -= 1;
    }
  }

  /** Removes parts. Where `closesGap` is true, the blank lines added with the part go too. */
  remove(leaving: ReadonlySet<Part>, closesGap: (part: Part) => boolean): void {
    const kept: Part[] = [];
    const seams: number[] = [];
    const last = this.parts.at(-1);
    for (const part of this.parts) {
      if (!leaving.has(part)) {
        kept.push(part);
        continue;
      }
      const above = kept.at(-1);
      if (seams.at(-1) !== kept.length) seams.push(kept.length);
      if (above && closesGap(part)) {
        setGap(above, closedGap(gapOf(above), gapOf(part), part === last));
      }
    }
    this.setParts(kept);
    for (const seam of seams) this.keepSeparate(seam);
    // At the very top, a rule would open front matter.
    const top = seams[0] === 0 ? kept[0]?.blocks[0] : undefined;
    if (top && /^---\s*$/.test(firstLineIn(top)))
      this.splice(0, 0, [newPart(blocksOfText(this.habits.eol, this.docs.layout), null, [])]);
    this.isStaged = true;
  }

  /** Makes sure that a blank line comes before the part that will be put at this index. */
  leaveGapBefore(at: number): void {
    const part = this.parts[at - 1];
    if (!part || isBlank(linesOf(part.blocks.slice(-1)).at(-1) ?? '')) return;
    setGap(part, [this.habits.eol]);
    this.lineNumbers.spliced(this.parts, at, 0, 0);
  }

  /**
   * Keeps the part at this index from merging into the new text above it. A paragraph would absorb
   * an underlined heading, and a list item would absorb anything indented.
   */
  private keepSeparate(at: number): void {
    const [above, part] = [this.parts[at - 1], this.parts[at]];
    const first = part?.blocks[0];
    if (!above || !part || !first) return;
    if (first.isInner || first.kind === 'row' || /^#{1,6}\s/.test(firstLineIn(first))) return;
    if (first.kind === 'item' && /^\S/.test(firstLineIn(first))) return;
    const { layout } = this.docs;
    const isApart = (): boolean =>
      blocksOfText(textOf([...above.blocks.slice(-1), first]), layout).at(-1)?.length ===
      first.length;
    if (isApart()) return;
    this.leaveGapBefore(at);
    const last = above.blocks.at(-1);
    // A blank line ends a callout, with the items in it.
    const isInList = last?.kind === 'item' && !/^ *>/.test(firstLineIn(last));
    const joinsProse = first.kind === 'prose' && !isInList;
    if (joinsProse || isApart()) return;
    if (first.kind === 'heading') {
      const indent = bytesOf(first).findIndex((byte) => byte !== SPACE);
      const flush = { ...first, start: first.start + indent, length: first.length - indent };
      part.blocks = part.blocks.with(0, flush);
    } else {
      // An empty comment is markdown's usual way to end a list.
      above.blocks = above.blocks.concat(blocksOfText(this.comment('') + this.habits.eol, layout));
      this.needsRegrouping = true;
    }
  }

  /** A comment line, in a form that does not close one which the author left open. */
  comment(text: string): string {
    const hasOpenHtml = this.parts.some((part) =>
      part.notes.some(
        ({ code, at }) => code === 'unclosed_block' && linesOf(part.blocks)[at]?.includes('<!--'),
      ),
    );
    const words = hasOpenHtml ? ['%%', text, '%%'] : ['<!--', text, '-->'];
    return words.filter((word) => word !== '').join(' ') + this.habits.eol;
  }

  lineOf(part: Part): number {
    return this.lineNumbers.of(this.parts, part);
  }

  /** The bytes that the file should hold. */
  content(): Content {
    const slices = slicesIn(this.parts);
    return this.inOwnForm(slices.length > MAX_SLICES ? [Buffer.concat(slices)] : slices);
  }

  /** As `content`. A copy shares no memory with `base`, so it comes with the places that changed. */
  toWrite(): { content: Content; places?: Span[] | undefined } {
    const slices = slicesIn(this.parts);
    if (slices.length <= MAX_SLICES) return { content: this.inOwnForm(slices) };
    const copy = Buffer.concat(slices);
    moveBlocks(this.blocks(), copy);
    const content = this.inOwnForm([copy]);
    // In any other form, the file's offsets are not those of the slices.
    const base = content.length === 1 && content[0] === copy && this.base;
    return { content, places: base ? unsharedSpans(base, slices, 0) : undefined };
  }

  private inOwnForm(slices: Content): Content {
    return inForm(slices, { ...this.form, habits: this.habits });
  }
}

function filledLines(parts: readonly Part[]): string[] {
  return splitLines(textOf(parts.flatMap(({ blocks }) => blocks))).filter((line) => !isBlank(line));
}

/** The author's own prose: without the starter text and the headings that only name a status. */
export function authorsProse({ parts, laneMap }: Document, starter: string): string {
  const headings = new Set(laneMap.lanes.filter((lane) => lane.isPlaced && lane.level > 0));
  const lines = parts.flatMap((part) => {
    if (part.written) return [];
    const own = filledLines([part]).filter((line) => !SETTINGS_COMMENT.test(line));
    return own.slice(part.lane && headings.delete(part.lane) ? 1 : 0);
  });
  const given = splitLines(starter).filter((line) => !isBlank(line));
  const differs = lines.findIndex((line, at) => line !== given[at]);
  return differs < 0 ? '' : lines.slice(differs).join('\n');
}
