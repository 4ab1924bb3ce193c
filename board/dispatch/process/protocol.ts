// How an owner and a supervisor talk: by lines on a pipe or socket, and through files. After an
// upgrade the two are of different releases, so never rename or remove a key. Each side ignores what
// it does not know.
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { uptime } from 'node:os';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { syncFolder } from '../../backings/durable.js';
import type { Home } from '../../home/paths.js';
import { messageOf, systemCode } from '../../model/errors.js';
import type { Ending, Launch } from '../launcher.js';

/** The environment variable that gives the supervisor, watchdog and worker their launch's key. */
export const LAUNCH_VARIABLE = 'SUPERCODE_LAUNCH';

/** The first line on the supervisor's standard input. */
export interface StartMessage {
  readonly home: string;
  readonly launch: Launch;
}

/** Every later line from an owner. */
export type ControlMessage = 'stop' | 'heartbeat' | `lease ${number}`;

/**
 * Milliseconds since the machine started, time asleep included. Every process reads the same, so a
 * renewal that is delayed on its way gains nothing.
 */
export function leaseClock(): number {
  return Math.round(uptime() * 1000);
}

/** A line from the supervisor, sent or written to its record file. Later keys override earlier ones. */
export interface Report {
  /** The process group's id, which is the supervisor's pid. */
  readonly group?: number;
  readonly ending?: Ending;
  /** A warning: something went wrong without stopping the worker. */
  readonly trouble?: string;
}

/** The leading newline keeps this line readable after one that a full disk truncated. */
export function encodeReport(report: Report): string {
  return `\n${JSON.stringify(report)}\n`;
}

/** A truncated line gives an empty report. */
export function decodeReport(line: string): Report {
  try {
    return JSON.parse(line) as Report;
  } catch (error) {
    if (error instanceof SyntaxError) return {};
    throw error;
  }
}

/** Unlike `readline`, drops a last line that has no newline, since its writer died halfway. */
export function onLines(stream: Readable, onLine: (line: string) => void): void {
  let rest = '';
  stream.setEncoding('utf8').on('data', (text: string) => {
    const lines = text.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const line of lines) if (line !== '') onLine(line);
  });
}

/** Failures that must not stop a worker. Only the first failure of each activity is reported. */
export class Warnings {
  private readonly lines: Map<string, string> = new Map();

  constructor(private readonly report: (line: string) => void) {}

  add(activity: string, error: unknown): void {
    if (this.lines.has(activity)) return;
    const line = `${activity}: ${messageOf(error)}`;
    this.lines.set(activity, line);
    this.report(line);
  }

  /** Runs `act`. If it throws, adds a warning and returns null. */
  attempt<T>(activity: string, act: () => T): T | null {
    try {
      return act();
    } catch (error) {
      this.add(activity, error);
      return null;
    }
  }

  all(): string[] {
    return [...this.lines.values()];
  }
}

/** Runs `use`, and returns null if it fails because a file is missing. */
export function unlessMissing<T>(use: () => T): T | null {
  try {
    return use();
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return null;
    throw error;
  }
}

/** Not recursive, so that a deleted home is not recreated. Returns false if the folder exists. */
export function makeFolder(path: string): boolean {
  try {
    mkdirSync(path, { mode: 0o700 });
    return true;
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return false;
    throw error;
  }
}

/**
 * The files of one launch. The owner writes a ticket file, and the supervisor starts nothing until
 * it has renamed the ticket to its record file. A later owner cancels the launch by deleting the
 * ticket. Only the rename or the deletion can succeed, so a slow supervisor cannot start a worker
 * that an owner has given up on.
 */
export class LaunchFiles {
  readonly logs: string;
  private readonly runs: string;
  private readonly ticket: string;
  private readonly record: string;

  constructor(
    private readonly home: Home,
    readonly key: string,
  ) {
    if (!/^[a-z0-9]{1,32}$/.test(key)) throw new Error(`"${key}" is not the key of a launch`);
    this.logs = join(home.path, 'logs', key);
    this.runs = join(home.path, 'runs');
    this.ticket = join(this.runs, `${key}.ticket`);
    this.record = join(this.runs, `${key}.jsonl`);
  }

  /** The supervisor's socket path. Also recreates the folder that holds it, if that is gone. */
  socket(): string {
    return this.home.socket().replace(/\.sock$/, `-${this.key}.sock`);
  }

  issueTicket(group: number): void {
    this.makeRuns();
    writeFileSync(this.ticket, encodeReport({ group }), { flag: 'wx', mode: 0o600 });
  }

  /** False if the ticket was withdrawn. Fsyncs, or after a power cut the launch would look unstarted. */
  takeTicket(): boolean {
    if (unlessMissing(() => renameSync(this.ticket, this.record)) === null) return false;
    syncFolder(this.runs);
    return true;
  }

  /** If true, nothing has started and nothing will. */
  withdrawTicket(): boolean {
    return unlessMissing(() => unlinkSync(this.ticket)) !== null;
  }

  hasRecord(): boolean {
    return existsSync(this.record);
  }

  readRecord(): Report[] | null {
    const text = unlessMissing(() => readFileSync(this.record, 'utf8'));
    return text === null ? null : text.split('\n').filter(Boolean).map(decodeReport);
  }

  append(reports: readonly Report[]): void {
    const isNew = !this.hasRecord();
    if (isNew) this.makeRuns();
    // One write each, so that the earlier reports survive if the disk fills up.
    for (const report of reports) {
      const flush = report === reports.at(-1);
      appendFileSync(this.record, encodeReport(report), { mode: 0o600, flush });
    }
    if (isNew) syncFolder(this.runs);
  }

  forget(): void {
    for (const path of [this.ticket, this.record]) rmSync(path, { force: true });
  }

  private makeRuns(): void {
    if (makeFolder(this.runs)) syncFolder(dirname(this.runs));
  }
}
