import { isKnownKey } from '../../model/field-keys.js';
import { isBlank } from '../../model/text.js';
import {
  type Opener,
  type Range,
  closes,
  columnAt,
  dedent,
  hashLevel,
  indentOf,
  isConflictMarker,
  isLetterAt,
  isRule,
  readFieldLine,
  readItemLine,
  readOpener,
  skipSpaces,
  underlineLevel,
} from './syntax.js';

/** The kind of a line, at the top level of a text. */
export type Mark =
  | 'blank'
  | 'text'
  | 'heading'
  | 'underline'
  | 'rule'
  | 'item'
  /** A later line of a list item. Scan it again, dedented, to look inside. */
  | 'nested'
  /** Part of a code fence, a comment or front matter. */
  | 'hidden'
  /** An unclosed fence, comment or front matter. It hides nothing, so later cards still work. */
  | 'unclosed'
  | 'conflict';

const FRONT_MATTER_KEY = /^[\w"'-][^:]{0,80}:(?:\s|$)/;

/** Most list items start like this, and need no further parsing. */
const PLAIN_ITEM = /^- (?:[[A-Za-z]|\d{4}-)/;
const CONTAINER_MARKS = /^(?:[ \t]{0,4}(?:>|(?:[-*+]|\d{1,9}[.)])(?=[ \t]|$))){1,16}/;

/** A line without its indentation, bullets and quote marks. */
export function withoutContainers(line: string): string {
  const inner = line.slice(skipSpaces(line));
  return inner.slice(skipSpaces(inner, CONTAINER_MARKS.exec(inner)?.[0].length ?? 0));
}

function holdsParagraph(line: string): boolean {
  const text = withoutContainers(line);
  return text !== '' && hashLevel(text) === 0 && !isRule(text) && !readOpener(text);
}

class Scanner {
  readonly marks: Mark[];
  readonly hidden: Range[] = [];
  /** The column of the open list item's content; 0 outside a list. */
  private contentColumn = 0;
  private bulletColumn = 0;
  /** The open paragraph: one line or more at the top level, or one in a list item or a quote. */
  private paragraph: 'none' | 'line' | 'lines' | 'contained' = 'none';
  private itemFence: Opener | null = null;
  private inConflict = false;
  /**
   * Closers that the rest of the text lacks, so that each unclosed opener need not search again.
   */
  private readonly absentClosers: string[] = [];

  constructor(private readonly lines: readonly string[]) {
    this.marks = Array<Mark>(lines.length).fill('blank');
  }

  scan(from: number): void {
    for (let at = from; at < this.lines.length; at += 1) {
      const line = this.lines[at] ?? '';
      if (line === '') {
        this.paragraph = 'none';
        continue;
      }
      if (this.contentColumn === 0 && isLetterAt(line, 0)) {
        // Prose and fields outside a list, which most lines are.
        this.marks[at] = 'text';
        if (this.paragraph !== 'contained')
          this.paragraph = this.paragraph === 'none' ? 'line' : 'lines';
        continue;
      }
      const textAt = skipSpaces(line);
      if (textAt === line.length) {
        this.marks[at] = 'blank';
        this.paragraph = 'none';
        continue;
      }
      const column = columnAt(line, textAt);
      if (this.contentColumn > 0 && this.belongsToItem(line, column)) {
        this.marks[at] = 'nested';
        this.followItemLine(line, textAt, column);
      } else if (this.paragraph === 'lines' && isLetterAt(line, textAt)) {
        this.marks[at] = 'text';
      } else {
        at = this.scanTopLevel(line, at, line[textAt] ?? '');
      }
    }
  }

  scanFrontMatter(): number {
    const { lines } = this;
    if (lines[0]?.trimEnd() !== '---') return 0;
    const first = lines.find((line, at) => at > 0 && !isBlank(line));
    if (!FRONT_MATTER_KEY.test(first ?? '')) return 0;
    const end = lines.findIndex((line, at) => at > 0 && /^(?:---|\.\.\.)[ \t]*$/.test(line));
    if (end < 0) this.marks[0] = 'unclosed';
    else this.marks.fill('hidden', 0, end + 1);
    return Math.max(end, 0) + 1;
  }

  private belongsToItem(line: string, column: number): boolean {
    if (column >= this.contentColumn) return true;
    // People indent by two under `1.` as well, where CommonMark wants three.
    return column >= this.bulletColumn + 2 && readItemLine(line) !== null;
  }

  private followItemLine(line: string, textAt: number, column: number): void {
    if (!this.itemFence && column >= this.contentColumn + 4) return;
    if (!this.itemFence && isLetterAt(line, textAt)) this.paragraph = 'contained';
    else this.followItemContent(dedent(line, this.contentColumn), column);
  }

  /** Tracks what is open in an item, since only a paragraph can continue on an unindented line. */
  private followItemContent(content: string, column: number): void {
    const text = content.slice(skipSpaces(content));
    const isIndented = column >= this.contentColumn + 4;
    if (this.itemFence) {
      if (closes(this.itemFence, content)) this.itemFence = null;
      return;
    }
    if (isIndented) return;
    const opener = readOpener(text);
    if (opener && !opener.closedOnItsLine) this.itemFence = opener;
    const isUnderline = this.paragraph !== 'none' && underlineLevel(text) > 0;
    this.paragraph = !isUnderline && holdsParagraph(text) ? 'contained' : 'none';
  }

  /** Marks the block that starts here, and gives its last line. */
  private scanTopLevel(line: string, at: number, first: string): number {
    const mark = '#-*+_=`~<>|%0123456789'.includes(first) ? this.blockMark(line, at) : 'text';
    if (mark === 'text') {
      const isIndented = indentOf(line) >= 4;
      const isQuote = first === '>' && !isIndented;
      if (isQuote || this.paragraph === 'none') this.contentColumn = 0;
      this.marks[at] = this.contentColumn > 0 ? 'nested' : 'text';
      if (isQuote) this.paragraph = holdsParagraph(line) ? 'contained' : 'none';
      // A table's row is never an underlined heading.
      else if (first === '|' && !isIndented && this.contentColumn === 0) this.paragraph = 'lines';
      else if (this.paragraph === 'none') this.paragraph = isIndented ? 'none' : 'line';
      else if (this.paragraph !== 'contained') {
        this.paragraph = underlineLevel(line) > 0 ? 'none' : 'lines';
      }
      return at;
    }
    this.marks[at] = mark;
    this.contentColumn = 0;
    this.paragraph = 'none';
    if (mark === 'underline') this.marks[at - 1] = 'heading';
    if (mark === 'item') this.openItem(line);
    if (mark !== 'hidden') return at;
    const last = this.hide(line, at);
    if (this.marks[at] === 'hidden') this.hidden.push({ start: at, end: last + 1 });
    return last;
  }

  private blockMark(line: string, at: number): Mark {
    if (hashLevel(line) > 0) return 'heading';
    if (PLAIN_ITEM.test(line)) return 'item';
    if (isConflictMarker(line)) {
      this.inConflict = !line.startsWith('>');
      return 'conflict';
    }
    if (this.inConflict && line.trimEnd() === '=======') return 'rule';
    if (underlineLevel(line) > 0 && this.mayBeUnderlined(at - 1)) return 'underline';
    if (isRule(line)) return 'rule';
    const item = readItemLine(line);
    if (item && columnAt(line, item.bulletAt) < 4) return 'item';
    return readOpener(line) ? 'hidden' : 'text';
  }

  private mayBeUnderlined(at: number): boolean {
    return this.paragraph === 'line' && !isKnownKey(readFieldLine(this.lines[at] ?? '')?.key ?? '');
  }

  private openItem(line: string): void {
    this.itemFence = null;
    if (PLAIN_ITEM.test(line)) {
      this.bulletColumn = 0;
      this.contentColumn = 2;
      this.paragraph = 'contained';
      return;
    }
    const item = readItemLine(line);
    if (!item) return;
    this.contentColumn = item.contentColumn;
    this.bulletColumn = columnAt(line, item.bulletAt);
    this.followItemContent(line.slice(item.contentAt), columnAt(line, item.contentAt));
  }

  private hide(line: string, at: number): number {
    const opener = readOpener(line);
    if (!opener || opener.closedOnItsLine) return at;
    if (!this.absentClosers.some((absent) => opener.closer.startsWith(absent))) {
      for (let end = at + 1; end < this.lines.length; end += 1) {
        if (!closes(opener, this.lines[end] ?? '')) continue;
        this.marks.fill('hidden', at, end + 1);
        return end;
      }
      this.absentClosers.push(opener.closer);
    }
    this.marks[at] = 'unclosed';
    return at;
  }
}

interface Scan {
  readonly marks: Mark[];
  /** Each fence and comment, since the marks do not say where one ends and the next starts. */
  readonly hidden: readonly Range[];
}

/**
 * Finds the top-level structure of markdown in one pass. remark takes minutes on a big board, so
 * this scan replaces it, and a property test checks that the two agree.
 */
export function scanText(lines: readonly string[], atFileStart: boolean): Scan {
  const scanner = new Scanner(lines);
  scanner.scan(atFileStart ? scanner.scanFrontMatter() : 0);
  return scanner;
}

export function scanLines(lines: readonly string[], atFileStart: boolean = false): Mark[] {
  return scanText(lines, atFileStart).marks;
}

/** The level of the heading that starts at a line marked `heading`. */
export function headingLevel(lines: readonly string[], at: number): number {
  return hashLevel(lines[at] ?? '') || underlineLevel(lines[at + 1] ?? '');
}
