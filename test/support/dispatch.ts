// A project whose workers are shell scripts, with a journal that they all append to.
import { existsSync, readFileSync } from 'node:fs';
import type { Test } from 'tap';
import { stringify } from 'yaml';
import type { Client } from '../../board/client/typed-client.js';
import type { Notice } from '../../board/dispatch/records.js';
import { temporaryFolder } from './folders.js';
import { Project } from './project.js';
import { until } from './until.js';

/** In a script: `w` is `supercode workflow`, `note` adds to the journal, `await NAME` waits for `open`. */
const PRELUDE = `w() { supercode workflow "$@"; }
note() { echo "$SUPERCODE_CARD $*" >> "$OUT/journal"; }
await() { while [ -d "$OUT" ] && [ ! -e "$OUT/$1" ]; do sleep 0.1; done; }
`;

export const script = (text: string) => ['sh', '-c', PRELUDE + text];

/** Puts a site's workers somewhere other than the owner's machine. */
export interface Placement {
  /** Takes settings that are written for local workers, and gives those that the owner gets. */
  place(site: Site, settings: object): object;
  ready(site: Site): Promise<void>;
}

/** False while a file's tests are being run again on runners. */
export const isLocal = () => !Site.placeWith;

export class Site extends Project {
  /** Set by a file that runs other files' tests again, on another kind of run. */
  static placeWith?: (t: Test) => Promise<Placement>;
  /** Outside the project, so that git and the board know nothing of it. */
  readonly out: string;
  call!: Client['call'];
  private placement?: Placement;

  private constructor(t: Test, root: string, out: string) {
    super(t, root);
    this.out = out;
  }

  static async open(
    t: Test,
    settings: object,
    place: { root?: string; out?: string; init?: string } = {},
  ) {
    const out = place.out ?? temporaryFolder(t);
    const placement = await Site.placeWith?.(t);
    const site = new Site(t, place.root ?? temporaryFolder(t), out);
    site.placement = placement;
    Object.assign(process.env, { OUT: out, XDG_STATE_HOME: `${out}/state` });
    await site.init(place.init);
    site.configure(settings);
    const client = await site.connect();
    site.call = client.call.bind(client);
    await placement?.ready(site);
    return site;
  }

  get isRemote(): boolean {
    return this.placement !== undefined;
  }

  configure(settings: object): void {
    const notify = ['sh', '-c', 'cat >> "$OUT/notices"'];
    const placed = this.placement?.place(this, settings) ?? settings;
    const all = { settle: 0, retry_after: '20ms', notify, ...placed };
    this.write('.supercode/kanban/dispatch.yaml', stringify(all));
  }

  async add(title: string, more: object = {}): Promise<string> {
    return (await this.call('create', { title, ...more })).id;
  }

  async card(id: string) {
    return (await this.call('show', { id })).task;
  }

  becomes(id: string, status: string) {
    return until(
      `${id} is ${status}`,
      async () => {
        const card = await this.card(id);
        return card.status === status && card;
      },
      60_000,
    );
  }

  async outcomes(id: string) {
    return (await this.call('runs', { id })).map(({ outcome }) => outcome);
  }

  lines(name = 'journal'): string[] {
    const path = `${this.out}/${name}`;
    return existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
  }

  noted(line: string) {
    return until(`a worker notes "${line}"`, () => this.lines().includes(line));
  }

  notices(): Notice[] {
    return this.lines('notices').map((line) => JSON.parse(line));
  }

  open(gate: string): void {
    new Project({ teardown() {} }, this.out).write(gate, '');
  }

  idle() {
    return until(
      'no run is under way',
      async () => (await this.call('dispatching')).running.length === 0,
      60_000,
    );
  }

  async killOwner(): Promise<void> {
    const { pid } = await until('an owner is up', async () => (await this.call('status')).owner);
    process.kill(pid, 'SIGKILL');
  }

  /** Takes every card from its worker, which stops the worker. */
  override async stop(): Promise<void> {
    if (existsSync(this.path('.supercode/kanban'))) {
      const { running } = await this.json('drain');
      for (const { task_id: id, board } of running)
        await this.run(['reclaim', id, '--board', board]);
      await this.json('drain --wait');
    }
    await super.stop();
  }
}
