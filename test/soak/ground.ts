// The folder of one round, with its homes and its remote.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Home } from '../../board/home/paths.js';
import { systemCode } from '../../board/model/errors.js';
import { Repo } from '../support/git.js';
import { until } from '../support/until.js';
import { Site } from './site.js';

/** The processes that were given a path in this folder. Where there is no /proc, none are seen. */
export function processesIn(folder: string): string[] {
  const pids = existsSync('/proc/self') ? readdirSync('/proc').filter((n) => /^\d+$/.test(n)) : [];
  return pids.filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(`${folder}/`);
    } catch (error) {
      if (['ENOENT', 'ESRCH'].includes(systemCode(error) ?? '')) return false;
      throw error;
    }
  });
}

export class Ground {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'supercode-soak-')));
  private readonly sites: Site[] = [];

  constructor(private readonly dist: string) {}

  alone(): Site {
    mkdirSync(join(this.folder, 'ann'));
    return this.siteNamed('ann');
  }

  clones(): Site[] {
    const top = new Repo(this.folder);
    top.git('init', '--bare', '--initial-branch=main', 'remote.git');
    return ['ann', 'bob'].map((name) => {
      const identity = ['-c', `user.name=${name}`, '-c', `user.email=${name}@example.com`];
      top.git('clone', ...identity, top.path('remote.git'), name);
      if (this.sites.length === 0) {
        const repo = new Repo(top.path(name));
        repo.git('checkout', '-B', 'main');
        repo.commit('code.txt', 'one\n');
        repo.git('push', '-u', 'origin', 'main');
      }
      return this.siteNamed(name);
    });
  }

  journal(): string[] {
    const path = join(this.folder, 'journal');
    return existsSync(path) ? readFileSync(path, 'utf8').trimEnd().split('\n') : [];
  }

  note(name: string, value: unknown): void {
    writeFileSync(join(this.folder, name), JSON.stringify(value, null, 1));
  }

  /** Moving the homes away makes their owners leave, and fails the calls that would start others. */
  async clear(callers: Promise<unknown>, isEvidence: boolean): Promise<string | null> {
    const sockets = this.sites.map((site) => new Home(site.path('.supercode')).socket());
    const moved = `${this.folder}-evidence`;
    renameSync(this.folder, moved);
    await callers;
    await Promise.all(this.sites.flatMap(({ links }) => links.map((client) => client.close())));
    await until('all its processes have left', () => processesIn(this.folder).length === 0);
    for (const path of [this.folder, ...sockets, ...(isEvidence ? [] : [moved])])
      rmSync(path, { recursive: true, force: true, maxRetries: 5 });
    return isEvidence ? moved : null;
  }

  private siteNamed(name: string): Site {
    this.sites.push(new Site(name, join(this.folder, name), this.dist));
    return this.sites.at(-1)!;
  }
}
