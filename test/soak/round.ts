// One round: writers, editors and workers use a new board while owners are killed, then it is checked.
import { setTimeout } from 'node:timers/promises';
import { WorkflowError, messageOf } from '../../board/model/errors.js';
import { Chance } from '../backings/merge/chance.js';
import { until } from '../support/until.js';
import { violationsIn } from './checker.js';
import { Editor } from './editor.js';
import { RoundFolder } from './round-folder.js';
import { type Counts, History } from './history.js';
import type { Machine } from './machine.js';
import { BOARD_FILES, type Backing, INIT, filesOf } from './stored.js';
import { Writer, byCommandLine, isOutlasted, typed } from './writer.js';

const WRITERS = 16;
/** Each of these starts Node and an owner after a kill, and with Node for every call too. */
const BY_COMMAND_LINE = { node: 2, native: 6 };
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
  private readonly machines: Machine[];
  private readonly actors: Promise<void>[] = [];
  private isOver = false;

  constructor(
    private readonly plan: Plan,
    private readonly folder: RoundFolder,
  ) {
    this.machines = plan.isAlone ? [folder.alone()] : folder.clones();
  }

  async play(): Promise<string[]> {
    const { plan, folder, machines, history } = this;
    await this.open();
    this.startActors();
    await Promise.all(machines.map((machine) => this.killOwnersOf(machine)));
    if (this.isShared) this.countMerged();
    await this.dismiss();
    await this.comeToRest();
    const roots = machines.map(({ root }) => root);
    return violationsIn(history, { backing: plan.backing, roots, journal: folder.journal() });
  }

  async dismiss(): Promise<void> {
    this.isOver = true;
    await Promise.all(this.actors);
  }

  private get isShared(): boolean {
    return this.machines.length > 1;
  }

  private chanceFor(who: string): Chance {
    return new Chance(`${this.plan.seed} ${who}`);
  }

  private async open(): Promise<void> {
    const { plan, isShared } = this;
    const git = plan.isOnOwnBranch ? ' --commit --branch board' : ' --commit';
    for (const machine of this.machines) {
      const init = INIT[plan.backing] + (isShared ? git : '');
      await machine.open(init, this.folder.path, isShared && plan.claimsThroughGit);
      if (isShared) await machine.client.call('sync');
    }
    if (isShared) await this.machines[0]!.client.call('sync');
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
    const { machines, history, plan } = this;
    const desks = machines.map(({ desk }) => desk);
    for (let n = 0; n < WRITERS; n += 1) {
      const machine = machines[n % machines.length]!;
      const client = machine.links[(n >> 1) % machine.links.length]!;
      const call =
        n < BY_COMMAND_LINE[machine.caller] ? byCommandLine(machine, history) : typed(client);
      const writer = new Writer(machine, call, history, this.chanceFor(`writer ${n}`), desks);
      this.repeat(`writer ${n}`, () => writer.step());
    }
    for (const machine of machines) {
      const chanceOf = (who: string) => this.chanceFor(`${who} ${machine.name}`);
      const editor = new Editor(machine, plan.backing, history, chanceOf('editor'));
      const [jobs, syncs] = [chanceOf('jobs'), chanceOf('syncs')];
      this.repeat(`the editor at ${machine.name}`, () => editor.step());
      this.repeat(`adding jobs at ${machine.name}`, () => this.addJob(machine, jobs));
      if (this.isShared) this.repeat(`sync at ${machine.name}`, () => this.sync(machine, syncs));
    }
  }

  private async addJob(machine: Machine, chance: Chance): Promise<void> {
    const write = this.history.begin(`job at ${machine.name}`);
    const title = `${chance.of(['reporting', 'silent'])} ${write.word}`;
    const isRouted = this.isShared && !this.plan.claimsThroughGit;
    const routedTo = isRouted ? chance.of(this.machines).name : undefined;
    try {
      await machine.client.call('create', { title, assignee: 'coder', machine: routedTo });
      write.outcome = 'acknowledged';
    } catch (error) {
      if (!isOutlasted(error)) throw error;
    }
    await setTimeout(chance.below(3000));
  }

  private async sync(machine: Machine, chance: Chance): Promise<void> {
    await setTimeout(chance.below(100));
    try {
      await machine.client.call('sync');
      machine.syncsEnded += 1;
    } catch (error) {
      // A save that is half done holds commits back, and the other clone can win the race to push.
      const isPutOff = error instanceof WorkflowError && error.code === 'not_published';
      if (!isPutOff && !isOutlasted(error)) throw error;
    }
  }

  /** An owner is killed only once it has acknowledged a write, and while it has another to do. */
  private async killOwnersOf(machine: Machine): Promise<void> {
    const { counts } = this.history;
    const chance = this.chanceFor(`killer ${machine.name}`);
    const isDone = () => this.isOver || counts.kills >= this.plan.kills;
    const wait = (what: string, probe: () => unknown) =>
      until(`${what} at ${machine.name}`, () => isDone() || probe(), PATIENCE_MS);
    for (let life = 0, last: number | undefined; ; life += 1) {
      let pid: number | undefined;
      await wait(
        'an owner is up',
        () => (pid = machine.liveOwners().find((each) => each !== last)),
      );
      // Kill after some work, not after some time, or under load owners would die while starting.
      const [due, syncs] = [machine.writesAcknowledged + chance.below(25), machine.syncsEnded];
      await wait('writes are acknowledged', () => machine.writesAcknowledged > due);
      // Some owners see a sync through, and die at some point of the next.
      const isLong =
        this.isShared && this.plan.kills > LONG_LIFE_EVERY && life % LONG_LIFE_EVERY === 1;
      const start = performance.now();
      const lived = () => performance.now() - start;
      machine.isLull = isLong;
      if (isLong)
        await wait('a sync has ended', () => machine.syncsEnded > syncs || lived() > LONGEST_MS);
      machine.isLull = false;
      await setTimeout(chance.below(40) + (Math.min(lived(), 3000) * chance.below(100)) / 100);
      await wait('a write is under way', () => machine.writesUnderWay > 0);
      if (isDone()) return;
      process.kill((last = pid!), 'SIGKILL');
      counts.kills += 1;
      counts['writes cut off'] += machine.writesUnderWay;
    }
  }

  /** Only changes that reached the other clone during the kills show that merges were tested. */
  private countMerged(): void {
    const { writes, counts } = this.history;
    for (const { name, root } of this.machines) {
      const words = new Set(filesOf(this.plan.backing, root, BOARD_FILES).join().match(/w\d+x/g));
      const merged = writes.filter(({ what, word }) => !what.endsWith(name) && words.has(word));
      counts['writes merged between kills'] += merged.length;
    }
  }

  private async comeToRest(): Promise<void> {
    const { machines, history } = this;
    for (const { client } of machines) {
      const isAtWork = async () => (await client.call('dispatching')).running.length > 0;
      await client.call('drain');
      await until('the workers have ended', async () => !(await isAtWork()), PATIENCE_MS);
    }
    if (this.isShared)
      for (const machine of [...machines, ...machines]) await machine.client.call('sync');
    for (const machine of machines) {
      const problems = await machine.client.call('check');
      for (const { code, message } of problems)
        history.violations.push(`problem: ${code} at ${machine.name}: ${message}`);
      await machine.client.call('stop');
    }
  }
}

/** Leaves no process behind, however it ends, and no folder unless it holds evidence. */
export async function playRound(plan: Plan, interrupted?: Promise<void>): Promise<Result> {
  const folder = new RoundFolder(plan.dist);
  const round = new Round(plan, folder);
  const { history } = round;
  const played = round.play().catch((error: unknown) => {
    return [...history.violations, `failed: the round: ${messageOf(error)}`];
  });
  const violations = (await Promise.race([played, interrupted ?? played])) ?? [];
  if (violations.length > 0) folder.note('history.json', history);
  const evidence = await folder.clear(
    Promise.all([round.dismiss(), played]),
    violations.length > 0,
  );
  return { counts: history.counts, violations, evidence };
}
