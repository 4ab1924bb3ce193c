// A runner's own files: its lock, its id, and a record of each job that its owner is still owed.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { saveFile } from '../../backings/durable.js';
import { HomeLock } from '../../held/home-lock.js';
import { LaunchFiles, unlessMissing } from '../../dispatch/process/protocol.js';
import type { AttemptEnd } from '../../dispatch/verdict.js';
import { listFolder } from '../../dispatch/workspaces/workspace-folder.js';
import { Home } from '../../home/paths.js';
import { WorkflowError, cannotWrite, formatTooNew } from '../../model/errors.js';
import type { JobMessage } from '../messages.js';
import type { HandedWork } from '../work-order.js';

const FORMAT = 1;

/** What a restarted runner needs in order to go on with a job. */
export interface JobRecord {
  /** The launch's key. It is the runner's own, since one job can be handed out more than once. */
  readonly launch: string;
  readonly activity: string;
  /** The task's token, in base64. */
  readonly token: string;
  readonly job: JobMessage;
  /** These are set once the worker is gone. */
  readonly end?: AttemptEnd;
  readonly endedAt?: number;
  readonly work?: HandedWork | null;
}

export class Root {
  /** Laid out as a home is, so that launches and workspaces work as they do there. */
  readonly home: Home;
  /** It stays the same across restarts. */
  readonly id: string;
  private readonly jobs: string;
  private readonly lock: HomeLock;

  /** The files go in a subfolder, so that cleaning up cannot touch what else `path` holds. */
  constructor(readonly path: string) {
    try {
      mkdirSync(join(path, 'runner', 'jobs'), { recursive: true, mode: 0o700 });
    } catch (error) {
      throw cannotWrite(path, error);
    }
    this.home = new Home(join(path, 'runner'));
    this.jobs = join(this.home.path, 'jobs');
    const lock = HomeLock.take(join(this.home.path, 'runner.lock'));
    if (!lock) {
      const message = `another runner keeps its files in ${path}`;
      throw new WorkflowError('owner_running', message, 'Give each runner a --root of its own.');
    }
    this.lock = lock;
    const idFile = join(this.home.path, 'id');
    const known = unlessMissing(() => readFileSync(idFile, 'utf8'));
    this.id = known || randomBytes(8).toString('hex');
    if (!known) saveFile(idFile, this.id);
  }

  /** Not flushed: after a power cut the owner finds the outcome unknown, with or without it. */
  save(record: JobRecord): void {
    const path = this.recordPath(record.launch);
    writeFileSync(`${path}.tmp`, JSON.stringify({ format: FORMAT, ...record }), { mode: 0o600 });
    renameSync(`${path}.tmp`, path);
  }

  /** The jobs that an earlier runner left. A record that was cut short is removed. */
  async earlierJobs(warn: (line: string) => void): Promise<JobRecord[]> {
    const names = (await listFolder(this.jobs)).filter((name) => name.endsWith('.json'));
    return names.flatMap((name) => {
      const path = join(this.jobs, name);
      try {
        const record = JSON.parse(readFileSync(path, 'utf8')) as JobRecord & { format: number };
        if (record.format > FORMAT) throw formatTooNew(path, record.format, FORMAT);
        return [record];
      } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
        warn(`${path} is damaged, so its job is given up`);
        this.forget(name.slice(0, -'.json'.length));
        return [];
      }
    });
  }

  logsOf(launch: string): string {
    return new LaunchFiles(this.home, launch).logs;
  }

  /** The folder that a launch's worker takes for its home. */
  relayOf(launch: string): string {
    return join(this.home.path, 'homes', launch);
  }

  /** Removes all of a job but its workspace. */
  forget(launch: string): void {
    // The record goes first: with it alone, the launch would look as if it had never started.
    rmSync(this.recordPath(launch), { force: true });
    new LaunchFiles(this.home, launch).forget();
    for (const folder of [this.logsOf(launch), this.relayOf(launch)])
      rmSync(folder, { recursive: true, force: true });
  }

  release(): void {
    this.lock.release();
  }

  private recordPath(launch: string): string {
    return join(this.jobs, `${launch}.json`);
  }
}
