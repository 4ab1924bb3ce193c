// Clones of one bare remote, each with a home and a real owner.
import { existsSync, readdirSync } from 'node:fs';
import type { Test } from 'tap';
import type { Client } from '../../board/client/typed-client.js';
import type { Kind } from '../backings/merge/stores.js';
import { temporaryFolder } from '../support/folders.js';
import { Repo, addRemote, cloneOf, newRepo } from '../support/git.js';
import { Project } from '../support/project.js';
import { IS_FULL } from '../support/scale.js';

export type Mode = 'checked-out' | 'own-branch';

export interface Setup {
  readonly kind: Kind;
  readonly mode: Mode;
  /** Otherwise only a full run shares history, which is a third of a sync's git commands. */
  readonly readsHistory?: boolean;
}

const STORES = { sections: '', lanes: ' --layout lanes', files: ' --backing files --folder cards' };

export class Clone extends Project {
  client!: Client;
  private isOnline = true;

  constructor(
    t: Test,
    readonly repo: Repo,
    private readonly remote: Repo,
    private readonly setup: Setup,
  ) {
    super(t, repo.root);
  }

  /** The same `init` in every clone. */
  async join(): Promise<this> {
    const { kind, mode, readsHistory } = this.setup;
    await this.init(
      `init --commit${mode === 'own-branch' ? ' --branch board' : ''}${STORES[kind]}`,
    );
    if (!IS_FULL && !readsHistory)
      this.write('.supercode/kanban/dispatch.yaml', 'share_history: false\n');
    this.client = await this.connect();
    return this;
  }

  setOnline(isOnline: boolean): void {
    if (isOnline === this.isOnline) return;
    this.isOnline = isOnline;
    this.repo.git('remote', 'set-url', 'origin', this.remote.path(isOnline ? '.' : 'unreachable'));
  }

  async sync(): Promise<void> {
    await this.client.call('sync');
  }

  async create(title: string, more: object = {}): Promise<string> {
    return (await this.client.call('create', { title, ...more })).id;
  }

  fileNames(): string[] {
    if (this.setup.kind !== 'files')
      return ['BOARD.md', 'BOARD.md.archive.md'].filter((name) => existsSync(this.path(name)));
    return readdirSync(this.path('cards'))
      .filter((name) => /^[^.].*\.json$/.test(name))
      .toSorted()
      .map((name) => `cards/${name}`);
  }

  fileOf(id: string): string {
    return this.setup.kind === 'files' ? `cards/${id}.json` : 'BOARD.md';
  }

  /** All of the board's files, each under its name. */
  text(): string {
    return this.fileNames()
      .map((name) => `==> ${name}\n${this.read(name)}`)
      .join('');
  }

  async errors(): Promise<string[]> {
    const problems = await this.client.call('check');
    return problems.filter(({ severity }) => severity === 'error').map(({ code }) => code);
  }
}

export class Team {
  readonly remote: Repo;

  constructor(
    private readonly t: Test,
    readonly setup: Setup,
  ) {
    const seed = newRepo(t, temporaryFolder(t));
    seed.commit('code.txt', 'one\n', 'Add code');
    this.remote = addRemote(t, seed);
  }

  get branch(): string {
    return this.setup.mode === 'own-branch' ? 'board' : 'main';
  }

  clone(): Clone {
    return new Clone(this.t, cloneOf(this.t, this.remote), this.remote, this.setup);
  }
}

/** Syncs the clones in order, then all but the last again, to fetch what the later ones pushed. */
export async function syncAll(...clones: Clone[]): Promise<void> {
  for (const clone of [...clones, ...clones.slice(0, -1)]) {
    // One at a time, or a later clone's background retry could push first.
    clone.setOnline(true);
    await clone.sync();
  }
}

/** Two clones of a board that has these cards. */
export async function pairWith(t: Test, setup: Setup, ...titles: string[]) {
  const team = new Team(t, setup);
  const ann = await team.clone().join();
  const ids: string[] = [];
  for (const title of titles) ids.push(await ann.create(title));
  await ann.sync();
  return { team, ann, bob: await team.clone().join(), ids };
}

export function nameOf({ kind, mode }: Setup): string {
  return `${kind}, ${mode}`;
}

export function setups(kinds: readonly Kind[]): Setup[] {
  return kinds.flatMap((kind) =>
    (['checked-out', 'own-branch'] as const).map((mode) => ({ kind, mode })),
  );
}
