// Captures a launch's output, and reads it back. A log is a folder of segments, each named for the
// offset of its first byte in the whole output. Only the first segment and the last two are kept.
// Dropped segments and failed writes leave gaps.
import {
  appendFileSync,
  closeSync,
  openSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import type { LogPage } from '../launcher.js';
import { type Warnings, makeFolder, unlessMissing } from './protocol.js';

const isContinuation = (byte: number | undefined): boolean => ((byte ?? 0) & 0xc0) === 0x80;

/** The length of `bytes`, leaving out an incomplete character at the end. */
function completeLength(bytes: Buffer): number {
  let lead = bytes.length - 1;
  while (bytes.length - lead < 3 && isContinuation(bytes[lead])) lead -= 1;
  const byte = bytes[lead] ?? 0;
  const needed = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 0;
  return bytes.length - lead < needed ? lead : bytes.length;
}

/** Decodes `bytes`, skipping an incomplete character at the start. */
function decodeSlice(bytes: Buffer): string {
  let start = 0;
  while (start < 3 && isContinuation(bytes[start])) start += 1;
  return bytes.toString('utf8', start);
}

const SEGMENT_BYTES = 1 << 20;
const SEGMENTS_KEPT = 3;

function segmentPath(folder: string, start: number): string {
  return join(folder, `${String(start).padStart(15, '0')}.log`);
}

class LogWriter {
  private offset = 0;
  private open: { readonly fd: number; readonly start: number } | null = null;
  private readonly kept: number[] = [];

  constructor(private readonly folder: string) {}

  /** `bytes` must be whole characters. A failed write leaves a gap, and the next opens a new segment. */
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
    if (start === at) this.kept.push(start);
    for (const old of this.kept.splice(1, this.kept.length - SEGMENTS_KEPT)) {
      rmSync(segmentPath(this.folder, old), { force: true });
    }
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
}

function segmentStarts(folder: string): number[] {
  return (unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => /^\d+\.log$/.test(name))
    .map((name) => Number.parseInt(name, 10))
    .toSorted((a, b) => a - b);
}

/** Adds a few lines to a log that no process is writing. */
export function appendToLog(folder: string, text: string): void {
  makeFolder(dirname(folder));
  makeFolder(folder);
  appendFileSync(segmentPath(folder, segmentStarts(folder).at(-1) ?? 0), text, { mode: 0o600 });
}

/** Adds bytes of a log that is written elsewhere, at their offset. Safe to repeat. */
export function copyToLog(folder: string, at: number, bytes: Buffer): void {
  const starts = segmentStarts(folder);
  const last = starts.at(-1);
  const end = logLength(folder);
  const added = bytes.subarray(Math.max(0, end - at));
  if (added.length === 0) return;
  const from = Math.max(at, end);
  // A segment may not begin inside a character, as it would after a write that was cut short.
  const fits = from + added.length - (last ?? 0) <= SEGMENT_BYTES || isContinuation(added[0]);
  const start = last !== undefined && from === end && fits ? last : from;
  makeFolder(dirname(folder));
  makeFolder(folder);
  appendFileSync(segmentPath(folder, start), added, { mode: 0o600 });
  const kept = start === last ? starts : [...starts, start];
  for (const old of kept.slice(1, 1 - SEGMENTS_KEPT)) rmSync(segmentPath(folder, old));
}

/** The offset of the log's end. */
export function logLength(folder: string): number {
  const start = segmentStarts(folder).at(-1);
  if (start === undefined) return 0;
  return start + (statSync(segmentPath(folder, start), { throwIfNoEntry: false })?.size ?? 0);
}

/** Reads from offset `from`, or the first that is kept, to the end of one segment. Null at the end. */
export function readLogBytes(folder: string, from: number): { at: number; bytes: Buffer } | null {
  const starts = segmentStarts(folder);
  for (const start of starts.filter((_, index) => (starts[index + 1] ?? Infinity) > from)) {
    const at = Math.max(from, start);
    const bytes = unlessMissing(() =>
      readFileSync(segmentPath(folder, start)).subarray(at - start),
    );
    // The writer dropped this segment after the listing, so list again.
    if (bytes === null) return readLogBytes(folder, from);
    // The last segment may be in the middle of a write, and end inside a character.
    const length = start === starts.at(-1) ? completeLength(bytes) : bytes.length;
    if (length > 0) return { at, bytes: bytes.subarray(0, length) };
  }
  return null;
}

/** As `readLogBytes`, in text. Only the end of the log gives an empty page. */
export function readLogPage(folder: string, from: number): LogPage {
  for (let next = from; ;) {
    const page = readLogBytes(folder, next);
    if (!page) return { text: '', next: from, dropped: 0 };
    const text = decodeSlice(page.bytes);
    next = page.at + page.bytes.length;
    if (text !== '') return { text, next, dropped: page.at - from };
  }
}

const TAIL_BYTES = 16 * 1024;
const EMPTY: Buffer = Buffer.alloc(0);

function appendToTail(tail: Buffer, bytes: Buffer): Buffer {
  if (bytes.length >= TAIL_BYTES) return bytes.subarray(-TAIL_BYTES);
  return Buffer.concat([tail, bytes]).subarray(-TAIL_BYTES);
}

/** Writes a launch's output to its log, and keeps the last 16 KiB in memory for its ending. */
export class Output {
  private readonly log: LogWriter;
  private readonly closings: Promise<unknown>[] = [];
  private stdoutTail: Buffer = EMPTY;
  private outputTail: Buffer = EMPTY;

  constructor(
    folder: string,
    private readonly warnings: Warnings,
    private readonly onOutput: () => void,
  ) {
    this.log = new LogWriter(folder);
  }

  capture(stream: Readable, name: 'stdout' | 'stderr'): void {
    // Hold back an incomplete character, or the other stream's bytes could land inside it.
    let held = EMPTY;
    stream.on('data', (chunk: Buffer) => {
      const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
      const length = completeLength(bytes);
      held = bytes.subarray(length);
      this.add(bytes.subarray(0, length), name);
      this.onOutput();
    });
    stream.on('end', () => this.add(Buffer.from(held.toString()), name));
    stream.on('error', (error) => this.warnings.add(`reading ${name}`, error));
    this.closings.push(new Promise((resolve) => stream.on('close', resolve)));
  }

  /** Never resolves while a process that has left the group holds a stream open. */
  async drained(): Promise<void> {
    await Promise.all(this.closings);
  }

  tails(): { stdoutTail: string; outputTail: string } {
    return { stdoutTail: decodeSlice(this.stdoutTail), outputTail: decodeSlice(this.outputTail) };
  }

  private add(bytes: Buffer, name: 'stdout' | 'stderr'): void {
    if (bytes.length === 0) return;
    if (name === 'stdout') this.stdoutTail = appendToTail(this.stdoutTail, bytes);
    this.outputTail = appendToTail(this.outputTail, bytes);
    this.warnings.attempt('writing the log', () => this.log.write(bytes));
  }
}
