// A log is a folder of segments, each named for the offset of its first byte in the whole output.
// The first and the last two are kept; a gap is what was dropped, or could not be written.
import {
  closeSync,
  fstatSync,
  openSync,
  readSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { LogPage } from '../launcher.js';
import { makeFolder, unlessMissing } from './launch-files.js';
import { textFromCut, wholeLength } from './utf8.js';

const SEGMENT_BYTES = 1 << 20;
const SEGMENTS_KEPT = 3;

function segmentPath(folder: string, start: number): string {
  return join(folder, `${String(start).padStart(15, '0')}.log`);
}

export class LogWriter {
  private offset = 0;
  private open: { readonly fd: number; readonly start: number } | null = null;
  private readonly kept: number[] = [];

  constructor(private readonly folder: string) {}

  /** Takes whole characters. If it throws, they are a gap and the next write starts afresh. */
  write(bytes: Buffer): void {
    const at = this.offset;
    this.offset += bytes.length;
    if (this.open && this.offset - this.open.start > SEGMENT_BYTES) this.closeSegment();
    const { fd, start } = (this.open ??= this.openSegment(at));
    try {
      writeFileSync(fd, bytes);
    } catch (error) {
      this.closeSegment();
      if (start === at) rmSync(segmentPath(this.folder, start), { force: true });
      throw error;
    }
    if (start === at) this.keep(start);
  }

  private openSegment(start: number): { fd: number; start: number } {
    makeFolder(dirname(this.folder));
    makeFolder(this.folder);
    return { fd: openSync(segmentPath(this.folder, start), 'w', 0o600), start };
  }

  private closeSegment(): void {
    const { open } = this;
    this.open = null;
    if (open) closeSync(open.fd);
  }

  private keep(start: number): void {
    this.kept.push(start);
    for (const old of this.kept.splice(1, this.kept.length - SEGMENTS_KEPT)) {
      rmSync(segmentPath(this.folder, old), { force: true });
    }
  }
}

function readFrom(path: string, position: number): Buffer {
  const fd = openSync(path, 'r');
  try {
    const length = Math.min(Math.max(fstatSync(fd).size - position, 0), SEGMENT_BYTES);
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(fd, bytes, 0, length, position));
  } finally {
    closeSync(fd);
  }
}

/** The rest of one segment. The page is empty only at the end of what has been written. */
export function readLogPage(folder: string, from: number): LogPage {
  const starts = (unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => /^\d+\.log$/.test(name))
    .map((name) => Number.parseInt(name, 10))
    .toSorted((a, b) => a - b);
  for (const start of starts) {
    const at = Math.max(from, start);
    const bytes = unlessMissing(() => readFrom(segmentPath(folder, start), at - start));
    // It was dropped since the listing, so there are newer ones.
    if (bytes === null) return readLogPage(folder, from);
    // A write that is under way can show in part.
    const length = start === starts.at(-1) ? wholeLength(bytes) : bytes.length;
    const text = textFromCut(bytes.subarray(0, length));
    if (text !== '') return { text, next: at + length, dropped: at - from };
  }
  return { text: '', next: from, dropped: 0 };
}
