// One round: a new board, everybody at work on it through so many kills, and then the checker.
import { setTimeout } from 'node:timers/promises';
import { WorkflowError, messageOf } from '../../board/model/errors.js';
import { Chance } from '../backings/merge/chance.js';
import { until } from '../support/until.js';
import { violationsIn } from './checker.js';
import { Editor } from './editor.js';
import { Ground } from './ground.js';
import { type Counts, History } from './history.js';
import type { Site } from './site.js';
import { BOARD_FILES, type Backing, INIT, filesOf } from './stored.js';
import { Writer, byCommandLine, isOutlasted, typed } from './writer.js';

const WRITERS = 16;
const BY_COMMAND_LINE = 2;
const LONG_LIFE_EVERY = 16;
const LONGEST_MS = 40_000;
const PATIENCE_MS = 90_000;

export interface Plan {
  readonly seed: string;
  readonly backing: Backing;
  readonly kills: number;
  /** All sixteen writers share one home, and there is no git. */
  readonly isAlone: boolean;
  readonly isOnOwnBranch: boolean;
  /** Otherwise each job names the machine that runs it. */
  readonly claimsThroughGit: boolean;
  /** The folder of the built files. */
  readonly dist: string;
}

export interface Result {
  readonly counts: Counts;
  readonly violations: readonly string[];
  /** Where the round's folder is kept, if anything was violated. */
  readonly evidence: string | null;
}

class Round {
  readonly history = new History();
  private readonly sites: Site[];
  private readonly actors: Promise<void>[] = [];
  private isOver = false;

  constructor(
    private readonly plan: Plan,
    private readonly ground: Ground,
  ) {
    this.sites = plan.isAlone ? [ground.alone()] : ground.clones();
  }

  async play(): Promise<string[]> {
    const { plan, ground, sites, history } = this;
    await this.open();
    this.startActors();
    await Promise.all(sites.map((site) => this.killOwnersOf(site)));
    if (this.isShared) this.countMerged();
    await this.dismiss();
    await this.comeToRest();
    const roots = sites.map(({ root }) => root);
    return violationsIn(history, { backing: plan.backing, roots, journal: ground.journal() });
  }

  async dismiss(): Promise<void> {
    this.isOver = true;
    await Promise.all(this.actors);
  }

  private get isShared(): boolean {
    return this.sites.length > 1;
  }

  private chanceFor(who: string): Chance {
    return new Chance(`${this.plan.seed} ${who}`);
  }

  private async open(): Promise<void> {
    const { plan, isShared } = this;
    const git = plan.isOnOwnBranch ? ' --commit --branch board' : ' --commit';
    for (const site of this.sites) {
      const init = INIT[plan.backing] + (isShared ? git : '');
      await site.open(init, this.ground.folder, isShared && plan.claimsThroughGit);
      if (isShared) await site.client.call('sync');
    }
    if (isShared) await this.sites[0]!.client.call('sync');
  }

  private repeat(who: string, step: () => Promise<unknown>): void {
    const loop = async () => {
      while (!this.isOver) await step();
    };
    this.actors.push(
      loop().catch((error: unknown) => {
        this.history.violations.push(`failed: ${who}: ${messageOf(error)}`);
        this.isOver = true;
      }),
    );
  }

  private startActors(): void {
    const { sites, history, plan } = this;
    const desks = sites.map(({ desk }) => desk);
    for (let n = 0; n < WRITERS; n += 1) {
      const site = sites[n % sites.length]!;
      const client = site.links[(n >> 1) % site.links.length]!;
      const call = n < BY_COMMAND_LINE ? byCommandLine(site, history) : typed(client);
      const writer = new Writer(site, call, history, this.chanceFor(`writer ${n}`), desks);
      this.repeat(`writer ${n}`, () => writer.step());
    }
    for (const site of sites) {
      const chanceOf = (who: string) => this.chanceFor(`${who} ${site.name}`);
      const editor = new Editor(site, plan.backing, history, chanceOf('editor'));
      const [jobs, syncs] = [chanceOf('jobs'), chanceOf('syncs')];
      this.repeat(`the editor at ${site.name}`, () => editor.step());
      this.repeat(`adding jobs at ${site.name}`, () => this.addJob(site, jobs));
      if (this.isShared) this.repeat(`sync at ${site.name}`, () => this.sync(site, syncs));
    }
  }

  private async addJob(site: Site, chance: Chance): Promise<void> {
    const write = this.history.begin(`job at ${site.name}`);
    const title = `${chance.of(['reporting', 'silent'])} ${write.word}`;
    const isRouted = this.isShared && !this.plan.claimsThroughGit;
    const machine = isRouted ? chance.of(this.sites).name : undefined;
    try {
      await site.client.call('create', { title, assignee: 'coder', machine });
      write.outcome = 'acknowledged';
    } catch (error) {
      if (!isOutlasted(error)) throw error;
    }
    await setTimeout(chance.below(3000));
  }

  private async sync(site: Site, chance: Chance): Promise<void> {
    await setTimeout(chance.below(100));
    try {
      await site.client.call('sync');
      site.syncsEnded += 1;
    } catch (error) {
      // A stale save holds commits back, and the other clone can win the race to push.
      const isPutOff = error instanceof WorkflowError && error.code === 'not_published';
      if (!isPutOff && !isOutlasted(error)) throw error;
    }
  }

  /** An owner is killed only once it has acknowledged a write, and while it has another to do. */
  private async killOwnersOf(site: Site): Promise<void> {
    const { counts } = this.history;
    const chance = this.chanceFor(`killer ${site.name}`);
    const isDone = () => this.isOver || counts.kills >= this.plan.kills;
    const wait = (what: string, probe: () => unknown) =>
      until(`${what} at ${site.name}`, () => isDone() || probe(), PATIENCE_MS);
    for (let life = 0, last: number | undefined; ; life += 1) {
      let pid: number | undefined;
      await wait('an owner is up', () => (pid = site.liveOwners().find((each) => each !== last)));
      // A life is measured in work done, so that a busy machine does not make it all start-up.
      const [due, syncs] = [site.writesAcknowledged + chance.below(25), site.syncsEnded];
      await wait('writes are acknowledged', () => site.writesAcknowledged > due);
      // Some owners see a sync through, and die at some point of the next.
      const isLong =
        this.isShared && this.plan.kills > LONG_LIFE_EVERY && life % LONG_LIFE_EVERY === 1;
      const start = performance.now();
      const lived = () => performance.now() - start;
      site.isLull = isLong;
      if (isLong)
        await wait('a sync has ended', () => site.syncsEnded > syncs || lived() > LONGEST_MS);
      site.isLull = false;
      await setTimeout(chance.below(40) + (Math.min(lived(), 3000) * chance.below(100)) / 100);
      await wait('a write is under way', () => site.writesUnderWay > 0);
      if (isDone()) return;
      process.kill((last = pid!), 'SIGKILL');
      counts.kills += 1;
      counts['writes cut off'] += site.writesUnderWay;
    }
  }

  /** Only what crossed before the kills ended shows that merges were among them. */
  private countMerged(): void {
    const { writes, counts } = this.history;
    for (const { name, root } of this.sites) {
      const words = new Set(filesOf(this.plan.backing, root, BOARD_FILES).join().match(/w\d+x/g));
      const merged = writes.filter(({ what, word }) => !what.endsWith(name) && words.has(word));
      counts['writes merged between kills'] += merged.length;
    }
  }

  private async comeToRest(): Promise<void> {
    const { sites, history } = this;
    for (const { client } of sites) {
      const isAtWork = async () => (await client.call('dispatching')).running.length > 0;
      await client.call('drain');
      await until('the workers have ended', async () => !(await isAtWork()), PATIENCE_MS);
    }
    if (this.isShared) for (const site of [...sites, ...sites]) await site.client.call('sync');
    for (const site of sites) {
      const problems = await site.client.call('check');
      for (const { code, message } of problems.filter((each) => each.code !== 'rescued_save'))
        history.violations.push(`problem: ${code} at ${site.name}: ${message}`);
      await site.client.call('stop');
    }
  }
}

/** Leaves no process behind, however it ends, and no folder unless it holds evidence. */
export async function playRound(plan: Plan, interrupted?: Promise<void>): Promise<Result> {
  const ground = new Ground(plan.dist);
  const round = new Round(plan, ground);
  const { history } = round;
  const played = round.play().catch((error: unknown) => {
    return [...history.violations, `failed: the round: ${messageOf(error)}`];
  });
  const violations = (await Promise.race([played, interrupted ?? played])) ?? [];
  if (violations.length > 0) ground.note('history.json', history);
  const evidence = await ground.clear(
    Promise.all([round.dismiss(), played]),
    violations.length > 0,
  );
  return { counts: history.counts, violations, evidence };
}
