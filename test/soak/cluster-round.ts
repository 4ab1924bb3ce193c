// A round on runners: cards are worked on while runners, the owner, the server and the links fail.
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { stringify } from 'yaml';
import { messageOf } from '../../board/model/errors.js';
import { Chance } from '../backings/merge/chance.js';
import { Cluster, type Runner } from '../support/cluster.js';
import { script } from '../support/dispatch.js';
import { isAlive } from '../support/project.js';
import type { TcpProxy } from '../support/tcp-proxy.js';
import { TemporalServer } from '../support/temporal.js';
import { until } from '../support/until.js';
import { type Entry, checkCluster, entryOf } from './cluster-checker.js';
import type { Machine } from './machine.js';
import { RoundFolder } from './round-folder.js';
import { isOutlasted } from './writer.js';

export const FAULTS = [
  'kill a runner',
  'freeze a runner',
  'cut a link',
  'black-hole a link',
  'kill the owner',
  'kill the server',
] as const;
export type Fault = (typeof FAULTS)[number];

const LEASE_MS = 3000;
const RUNNERS = 4;
const SLOTS = 2;
/** Fewer than the runners' slots, so that a second worker would have somewhere to start. */
const OPEN_CARDS = 6;
const PATIENCE_MS = 90_000;

/** The first worker on a long card stays until a fault takes it or the round is over. */
const WORKER = `brief=$(cat); me=$SUPERCODE_RUN-$$; count=0; say() { note $me $RUNNER "$@"; }
  comment() { count=$((count + 1)); w comment $SUPERCODE_CARD "said-$me-$count." && say commented $count; }
  say started; while sleep 0.3 && [ -d "$OUT" ]; do say alive; done &
  case $brief in *Long*) mkdir "$OUT/$SUPERCODE_CARD" 2>/dev/null &&
    while [ -d "$OUT" ] && [ ! -e "$OUT/calm" ]; do comment; sleep 2; done ;; esac
  comment; sleep 1; w complete $SUPERCODE_CARD --result "result-$me." && say completed; kill $!`;

export interface ClusterPlan {
  readonly seed: string;
  readonly faults: number;
  readonly dist: string;
  readonly kinds?: readonly Fault[];
  /** Ends the faults early, for a round that is meant to fail. */
  readonly stopAt?: RegExp;
}

interface Member {
  readonly name: string;
  readonly runner: Runner;
  readonly link: TcpProxy;
}

class ClusterRound {
  readonly dealt: Fault[] = [];
  /** Cards that were paused, since a run's outcome could not be known. */
  resumed = 0;
  private isCalm = false;
  private readonly chance: Chance;
  private readonly owner: Machine;
  private readonly members: Member[] = [];
  /** What is out of order now, with the promise of its repair. */
  private readonly broken = new Map<unknown, Promise<void>>();

  constructor(
    private readonly plan: ClusterPlan,
    private readonly folder: RoundFolder,
    private readonly cluster: Cluster,
  ) {
    this.chance = new Chance(`${plan.seed} cluster`);
    this.owner = folder.alone();
  }

  journal(): Entry[] {
    return this.folder.journal().map(entryOf);
  }

  violations(): string[] {
    return checkCluster(this.journal(), this.owner.read());
  }

  async play(interrupted?: Promise<void>): Promise<void> {
    void interrupted?.then(() => (this.isCalm = true));
    await this.open();
    const faults = this.dealFaults().finally(() => this.calm());
    const cards = this.keepCardsComing().finally(() => this.calm());
    await Promise.allSettled([faults, cards]);
    await Promise.all([faults, cards]);
    if (this.plan.stopAt) return;
    await until('every card is done', async () => (await this.tend()) === 0, PATIENCE_MS);
  }

  private calm(): void {
    this.isCalm = true;
    this.folder.note('calm', this.dealt);
  }

  private async open(): Promise<void> {
    const { cluster, folder, owner } = this;
    process.env.XDG_STATE_HOME = join(folder.path, 'state');
    await owner.open('init', folder.path, false);
    const engine = { ...cluster.engine, lease: `${LEASE_MS}ms` };
    const workers = { coder: { pool: cluster.pool } };
    const limits = { max_parallel: RUNNERS * SLOTS, failure_limit: 100, retry_after: '5ms' };
    owner.write('.supercode/kanban/dispatch.yaml', stringify({ engine, ...limits, workers }));
    while (this.members.length < RUNNERS) {
      const [name, link] = [`runner-${this.members.length + 1}`, await cluster.proxy()];
      const runner = cluster.runner({
        engine: { ...engine, temporal: link.address },
        max_parallel: SLOTS,
        workers: { coder: { command: script(WORKER), env: { OUT: folder.path, RUNNER: name } } },
      });
      this.members.push({ name, runner, link });
    }
    await cluster.joined(owner);
  }

  private async keepCardsComing(): Promise<void> {
    for (; !this.isCalm; await setTimeout(300)) await this.tend();
  }

  /** Adds cards, and resumes a paused one at once, as the least careful person would. */
  private async tend(): Promise<number | null> {
    const { client } = this.owner;
    try {
      const cards = await client.call('list', { assignee: 'coder' });
      const open = cards.filter(({ status }) => status !== 'done');
      const ids = open.filter(({ status }) => status === 'blocked').map(({ id }) => id);
      if (ids.length > 0) await client.call('unblock', { ids });
      this.resumed += ids.length;
      if (!this.isCalm && open.length < OPEN_CARDS) {
        const kind =
          open.filter(({ title }) => title === 'Long').length < OPEN_CARDS / 2 ? 'Long' : 'Short';
        await client.call('create', { title: kind, assignee: 'coder' });
      }
      return open.length;
    } catch (error) {
      if (isOutlasted(error)) return null;
      throw error;
    }
  }

  private async dealFaults(): Promise<void> {
    const { chance, broken, dealt, plan } = this;
    let deck: Fault[] = [];
    try {
      while (dealt.length < plan.faults && !this.isCalm) {
        if (plan.stopAt?.test(this.violations().join('\n'))) break;
        if (deck.length === 0) deck = [...(plan.kinds ?? FAULTS)];
        const [fault] = deck.splice(chance.below(deck.length), 1) as [Fault];
        // One in three lasts until its workers may be given up, and the others less than a lease.
        const isLong = plan.stopAt !== undefined || chance.below(3) === 0;
        const lastsMs = (isLong ? 3 * LEASE_MS : 0) + chance.below(LEASE_MS);
        const pauseMs = chance.below(1500);
        const victim = await this.victimOf(fault);
        const repaired = this.inflict(fault, victim, lastsMs).then(() => void broken.delete(key));
        const key = this.keyOf(fault, victim);
        broken.set(key, repaired);
        dealt.push(fault);
        await Promise.race([setTimeout(pauseMs), repaired.then(() => setTimeout(pauseMs))]);
      }
    } finally {
      await Promise.all(broken.values());
    }
  }

  private keyOf(fault: Fault, member: Member): unknown {
    return fault === 'kill the owner' || fault === 'kill the server' ? fault : member;
  }

  /** Waits until a worker is at work, on a runner that this fault can reach. */
  private victimOf(fault: Fault): Promise<Member> {
    const from = this.folder.journal().length;
    const find = () => {
      const busy = new Set(
        this.folder
          .journal()
          .slice(from)
          .map((line) => entryOf(line).runner),
      );
      return this.members.find(
        (member) => busy.has(member.name) && !this.broken.has(this.keyOf(fault, member)),
      );
    };
    return until(`work goes on, to ${fault}`, async () => find(), PATIENCE_MS);
  }

  private async inflict(fault: Fault, { runner, link }: Member, lastsMs: number): Promise<void> {
    const { server } = this.cluster;
    switch (fault) {
      case 'kill a runner':
        await runner.kill();
        await setTimeout(lastsMs);
        return runner.start();
      case 'freeze a runner':
        runner.child.kill('SIGSTOP');
        await setTimeout(lastsMs);
        return void runner.child.kill('SIGCONT');
      case 'cut a link':
      case 'black-hole a link':
        if (fault === 'cut a link') link.cut();
        else link.blackHole();
        await setTimeout(lastsMs);
        return link.restore();
      case 'kill the owner': {
        const pid = await until('an owner is up', () => this.owner.liveOwners()[0]);
        process.kill(pid, 'SIGKILL');
        await until('it is gone', () => !isAlive(pid));
        return;
      }
      case 'kill the server':
        // Its start takes about a lease, so it is down for long enough with no wait.
        await server.kill();
        return server.start();
    }
  }
}

export async function playClusterRound(plan: ClusterPlan, interrupted?: Promise<void>) {
  const server = await TemporalServer.open();
  const folder = new RoundFolder(plan.dist);
  const cluster = new Cluster(server, folder.path, join(plan.dist, 'supercode.cjs'));
  const round = new ClusterRound(plan, folder, cluster);
  const failures = await round.play(interrupted).then(
    () => [],
    (error: unknown) => [`failed: the round: ${messageOf(error)}`],
  );
  const violations = [...round.violations(), ...failures];
  const journal = round.journal();
  const count = (step: Entry['step']) => journal.filter((entry) => entry.step === step).length;
  const counts = {
    ...Object.fromEntries(
      (plan.kinds ?? FAULTS).map((kind) => [kind, round.dealt.filter((it) => it === kind).length]),
    ),
    'workers started': count('started'),
    'workers lost': count('started') - count('completed'),
    'comments acknowledged': count('commented'),
    'results acknowledged': count('completed'),
  };
  await cluster.close();
  for (const [at, { output }] of cluster.runners.entries())
    folder.note(`runner-${at + 1}/output.json`, output.split('\n'));
  const evidence = await folder.clear(Promise.resolve(), violations.length > 0);
  server.remove();
  return { counts, resumed: round.resumed, violations, evidence };
}
