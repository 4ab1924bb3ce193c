// Sends workers' logs to their owners. Each call is an activity, which costs the engine far more than
// its bytes do, so an owner's logs share one. They are read from disk, so an outage costs no memory.
import { setTimeout as sleep } from 'node:timers/promises';
import { logLength, readLogBytes } from '../../dispatch/process/output.js';
import { callOwner } from '../calls.js';
import type { Link } from '../link.js';
import type { Caller, LogChunk, Wishes } from '../messages.js';

/** The pause after a call. A runner with few jobs can afford a short one. */
const PAUSE_MS = { least: 800, perLog: 200, most: 2000 };
/** While there is nothing to send, it looks this often in a pause. */
const LOOKS_PER_PAUSE = 4;
/** A call takes no more logs once it has this much. */
const FULL_BYTES = 1 << 20;

export interface JobLog {
  /** The queue on which its owner answers calls. */
  readonly owner: string;
  readonly caller: Caller;
  readonly folder: string;
  /** The offset up to which the owner has it. */
  sent: number;
  readonly onAnswer: (wishes: Wishes) => void;
  readonly onFailure: (error: unknown) => void;
}

interface Page {
  readonly log: JobLog;
  readonly at: number;
  readonly bytes: Buffer;
}

/** The logs of one owner's running jobs. */
interface Group {
  readonly logs: Set<JobLog>;
  readonly emptied: AbortController;
}

function nextPage(log: JobLog): Page | null {
  const page = logLength(log.folder) > log.sent && readLogBytes(log.folder, log.sent);
  return page ? { log, ...page } : null;
}

/** Takes from `unread` what fits in one call. A log that fails is noted, and holds up no other. */
function takePages(unread: JobLog[], unreadable: WeakSet<JobLog>): Page[] {
  const pages: Page[] = [];
  for (let size = 0; size < FULL_BYTES;) {
    const log = unread.shift();
    if (!log) break;
    try {
      const page = nextPage(log);
      if (page) pages.push(page);
      size += page?.bytes.length ?? 0;
    } catch (error) {
      unreadable.add(log);
      log.onFailure(error);
    }
  }
  return pages;
}

export class LogSender {
  private readonly groups: Map<string, Group> = new Map();

  constructor(private readonly link: Link) {}

  /** Resolves once `ended` has, and all that the log still holds has been sent. */
  async follow(log: JobLog, ended: Promise<unknown>, signal: AbortSignal): Promise<void> {
    const { owner } = log;
    const group = this.groups.get(owner) ?? this.open(owner);
    group.logs.add(log);
    await Promise.allSettled([ended]);
    if (group.logs.delete(log) && group.logs.size === 0) {
      this.groups.delete(owner);
      group.emptied.abort();
    }
    // An ending does not wait for the next shared call. The owner skips any bytes that come twice.
    for (let page = nextPage(log); page; page = nextPage(log))
      await this.send(owner, [page], signal);
  }

  private open(owner: string): Group {
    const group = { logs: new Set<JobLog>(), emptied: new AbortController() };
    this.groups.set(owner, group);
    this.keepSending(owner, group).catch((error: unknown) => {
      for (const log of group.logs) log.onFailure(error);
    });
    return group;
  }

  private async keepSending(owner: string, { logs, emptied: { signal } }: Group): Promise<void> {
    const { least, perLog, most } = PAUSE_MS;
    const unreadable = new WeakSet<JobLog>();
    for (let hasSent = false; ;) {
      const pauseMs = Math.min(Math.max(least, logs.size * perLog), most);
      await sleep(hasSent ? pauseMs : pauseMs / LOOKS_PER_PAUSE, null, { signal });
      hasSent = false;
      const unread = [...logs].filter((log) => !unreadable.has(log));
      while (unread.length > 0) {
        const pages = takePages(unread, unreadable);
        if (pages.length > 0) await this.send(owner, pages, signal);
        hasSent ||= pages.length > 0;
      }
    }
  }

  private async send(owner: string, pages: readonly Page[], signal: AbortSignal): Promise<void> {
    const chunks = pages.map(({ log, at, bytes }): LogChunk => {
      return { ...log.caller, at, bytes: bytes.toString('base64') };
    });
    const answers = await callOwner(this.link, owner, 'logs', chunks, signal);
    for (const [index, { log, at, bytes }] of pages.entries()) {
      log.sent = Math.max(log.sent, at + bytes.length);
      if (answers[index]) log.onAnswer(answers[index]);
    }
  }
}
