// Sends a worker's log to its owner. The log is read from disk, so an outage costs no memory.
import { setTimeout as sleep } from 'node:timers/promises';
import { logLength, readLogBytes } from '../../dispatch/process/output.js';
import type { LogChunk } from '../messages.js';

const LOOK_MS = 200;
/** Each call is an activity, so a chatty worker's lines are sent together. */
const AFTER_SENDING_MS = 800;

export class LogSender {
  private offset = 0;

  constructor(
    private readonly folder: string,
    private readonly send: (chunk: Pick<LogChunk, 'at' | 'bytes'>) => Promise<void>,
  ) {}

  /** Resolves once `ended` has, and all that the log still holds has been sent. */
  async follow(ended: Promise<unknown>): Promise<void> {
    const progress = { hasEnded: false };
    const wake = new AbortController();
    const finish = (): void => {
      progress.hasEnded = true;
      wake.abort();
    };
    ended.then(finish, finish);
    while (!progress.hasEnded) {
      const pauseMs = (await this.sendPage()) ? AFTER_SENDING_MS : LOOK_MS;
      await Promise.allSettled([sleep(pauseMs, null, { signal: wake.signal })]);
    }
    while (await this.sendPage());
  }

  /** Returns whether there was anything to send. */
  private async sendPage(): Promise<boolean> {
    const page = logLength(this.folder) > this.offset && readLogBytes(this.folder, this.offset);
    if (!page) return false;
    await this.send({ at: page.at, bytes: page.bytes.toString('base64') });
    this.offset = page.at + page.bytes.length;
    return true;
  }
}
