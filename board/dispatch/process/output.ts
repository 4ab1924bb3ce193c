import type { Readable } from 'node:stream';
import type { Troubles } from './troubles.js';
import { LogWriter } from './log-segments.js';
import { textFromCut, wholeLength } from './utf8.js';

const TAIL_BYTES = 16 * 1024;
const NOTHING: Buffer = Buffer.alloc(0);

function extended(tail: Buffer, bytes: Buffer): Buffer {
  if (bytes.length >= TAIL_BYTES) return bytes.subarray(-TAIL_BYTES);
  return Buffer.concat([tail, bytes]).subarray(-TAIL_BYTES);
}

/** Takes what a launch prints, into its log and its tails. */
export class Output {
  private readonly log: LogWriter;
  private readonly closings: Promise<unknown>[] = [];
  private stdoutTail: Buffer = NOTHING;
  private outputTail: Buffer = NOTHING;

  constructor(
    folder: string,
    private readonly troubles: Troubles,
    private readonly onOutput: () => void,
  ) {
    this.log = new LogWriter(folder);
  }

  take(stream: Readable, name: 'stdout' | 'stderr'): void {
    // Half a character waits for its rest, or the other stream could come between the two.
    let held = NOTHING;
    stream.on('data', (chunk: Buffer) => {
      const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
      const length = wholeLength(bytes);
      held = bytes.subarray(length);
      this.add(bytes.subarray(0, length), name);
      this.onOutput();
    });
    stream.on('end', () => this.add(Buffer.from(held.toString()), name));
    stream.on('error', (error) => this.troubles.add(`reading ${name}`, error));
    this.closings.push(new Promise((resolve) => stream.on('close', resolve)));
  }

  /** Never resolves while a process that has left the group holds a stream open. */
  async drained(): Promise<void> {
    await Promise.all(this.closings);
  }

  tails(): { stdoutTail: string; outputTail: string } {
    return { stdoutTail: textFromCut(this.stdoutTail), outputTail: textFromCut(this.outputTail) };
  }

  private add(bytes: Buffer, name: 'stdout' | 'stderr'): void {
    if (bytes.length === 0) return;
    if (name === 'stdout') this.stdoutTail = extended(this.stdoutTail, bytes);
    this.outputTail = extended(this.outputTail, bytes);
    this.troubles.attempt('writing the log', () => this.log.write(bytes));
  }
}
