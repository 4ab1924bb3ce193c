import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { syncFolder } from '../../backings/durable.js';
import type { Home } from '../../home/paths.js';
import { systemCode } from '../../model/errors.js';
import { type Report, lineOf, reportIn } from './wire.js';

/** Null if what `use` needs is not there. */
export function unlessMissing<T>(use: () => T): T | null {
  try {
    return use();
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return null;
    throw error;
  }
}

/** One level only, so that a deleted home is not brought back. Says whether it is new. */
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
 * The files of one launch. The owner issues a ticket, and the supervisor starts nothing until it
 * has renamed that ticket into its record. A later owner withdraws the ticket by unlinking it. Only
 * one of the two can succeed, and no mark need be kept to hold off a late supervisor.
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

  /** Also makes its private folder anew, if that is gone. */
  socket(): string {
    return this.home.socket().replace(/\.sock$/, `-${this.key}.sock`);
  }

  issueTicket(group: number): void {
    this.makeRuns();
    writeFileSync(this.ticket, lineOf({ group }), { flag: 'wx', mode: 0o600 });
  }

  /** False if it was withdrawn. Durable, or after a power cut the launch would look unstarted. */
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
    return text === null ? null : text.split('\n').filter(Boolean).map(reportIn);
  }

  append(reports: readonly Report[]): void {
    const isNew = !this.hasRecord();
    if (isNew) this.makeRuns();
    const fd = openSync(this.record, 'a', 0o600);
    try {
      for (const report of reports) writeFileSync(fd, lineOf(report));
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    if (isNew) syncFolder(this.runs);
  }

  removeSocket(): void {
    rmSync(this.socket(), { force: true });
  }

  forget(): void {
    for (const path of [this.ticket, this.record]) rmSync(path, { force: true });
  }

  private makeRuns(): void {
    if (makeFolder(this.runs)) syncFolder(dirname(this.runs));
  }
}
