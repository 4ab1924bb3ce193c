// Runs on runners against local ones, and an owner with many runs at once. Needs `temporal`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Client } from '../../board/client/typed-client.js';
import { membersOf } from '../../board/git/process-tree.js';
import { processesIn } from '../soak/round-folder.js';
import { Cluster } from '../support/cluster.js';
import { BINARY, Project } from '../support/project.js';
import { TemporalServer, temporalSkip } from '../support/temporal.js';
import { until } from '../support/until.js';
import { BenchBoard } from './boards.js';
import { BARE_NODE, median, medians, report } from './measure.js';
import { cpuMsOf, printProfile, profileClock } from './profile.js';

const CARDS = 10_000;
const RUNNERS = 8;
const ROUNDS = 15;
const WATCHED_MS = 15_000;
const PATIENCE_MS = 300_000;

const MARK = ': > "$0/started-$SUPERCODE_CARD"';
/** It prints a line every five seconds, as an agent at work does. */
const STAY = `${MARK}; while [ -e "$0/stay" ]; do echo working; sleep 5; done`;

class ClusterBench {
  readonly project: Project;
  private client!: Client;

  constructor(
    private readonly board: BenchBoard,
    private readonly cluster: Cluster,
    private readonly runs: number,
  ) {
    this.project = new Project({ teardown() {} }, board.root);
  }

  async open(): Promise<void> {
    const { board, cluster, project, runs } = this;
    const running = (text: string) => ({ command: ['sh', '-c', text, board.root] });
    const remote = { pool: cluster.pool, on_success: 'complete' };
    const local = { ...running(MARK), on_success: 'complete' };
    const workers = { local, remote, staying: remote };
    const settings = { engine: cluster.engine, max_parallel: runs, workers };
    project.write('.supercode/kanban/dispatch.yaml', JSON.stringify(settings));
    while (cluster.runners.length < RUNNERS) {
      const commands = { remote: running(MARK), staying: running(STAY) };
      cluster.runner({ max_parallel: Math.ceil(runs / RUNNERS), workers: commands });
    }
    this.client = await project.connect();
    await this.client.call('dispatching', { state: 'on' });
    await cluster.joined(project);
  }

  async compareStarts(): Promise<void> {
    const [local, remote]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round += 1) {
      local.push(await this.timeStart('local'));
      remote.push(await this.timeStart('remote'));
    }
    console.log(`\nfrom ready to a worker's start, 10,000 cards (median of ${ROUNDS})`);
    report('local', `${median(local).toFixed(1)} ms`, 1);
    report('on a runner', `${median(remote).toFixed(1)} ms`, median(remote) / median(local), 3);
  }

  /** Gives the time, by the profile's clock, in which the runs were all that the owner had to do. */
  async compareShows(ownerPid: number): Promise<[number, number]> {
    const { client, cluster, project, runs } = this;
    const idle = this.timeShow();
    project.write('stay', '');
    const ids: string[] = [];
    while (ids.length < runs)
      ids.push((await client.call('create', { title: 'Stays', assignee: 'staying' })).id);
    await until(
      'all have started',
      () => ids.every((id) => existsSync(this.markOf(id))),
      PATIENCE_MS,
    );
    await setTimeout(5000);

    const cpu = () => ({
      owner: cpuMsOf(ownerPid),
      runners: cluster.runners.reduce((sum, { child }) => sum + cpuMsOf(child.pid!), 0),
      server: cpuMsOf(cluster.server.pid),
    });
    const [from, before] = [profileClock(), cpu()];
    await setTimeout(WATCHED_MS);
    const [to, after] = [profileClock(), cpu()];
    const busy = this.timeShow();
    const { running } = await client.call('dispatching');
    const starts = await Promise.all(ids.map((id) => client.call('runs', { id })));
    if (running.length !== runs || starts.flat().length !== runs)
      throw new Error(`${running.length} of ${runs} runs lasted, in ${starts.flat().length} tries`);

    console.log(`\nshow, with ${runs} runs at once on ${RUNNERS} runners (median of ${ROUNDS})`);
    report('idle', `${idle.show.toFixed(1)} ms`, 1);
    report('with the runs', `${busy.show.toFixed(1)} ms`, busy.show / idle.show, 1.5);
    report(
      `${BARE_NODE.name}, to its idle time`,
      `${busy.node.toFixed(1)} ms`,
      busy.node / idle.node,
    );
    for (const name of ['owner', 'runners', 'server'] as const) {
      const share = (100 * (after[name] - before[name])) / WATCHED_MS;
      console.log(`  CPU of the ${name}: ${share.toFixed(1)}% of a core`);
    }
    return [from, to];
  }

  private markOf(id: string): string {
    return this.project.path(`started-${id}`);
  }

  private async timeStart(assignee: string): Promise<number> {
    const { client } = this;
    const blocker = await client.call('create', { title: 'Blocker' });
    const { id } = await client.call('create', { title: 'Next', assignee, parent: [blocker.id] });
    await setTimeout(200);
    const start = Date.now();
    await client.call('complete', { ids: [blocker.id] });
    await until('it has started', () => existsSync(this.markOf(id)));
    await until(
      'it is done',
      async () => (await client.call('show', { id })).task.status === 'done',
    );
    return statSync(this.markOf(id)).mtimeMs - start;
  }

  /** Node's own start says how much of a change is only the machine's load. */
  private timeShow(): { node: number; show: number } {
    const { board } = this;
    const show = { name: 'show', run: (round: number) => board.call('show', board.idFor(round)) };
    const times = medians([BARE_NODE, show], ROUNDS);
    return { node: times[0]!, show: times[1]! };
  }
}

function childrenOf(pid: number): number[] {
  const list = `/proc/${pid}/task/${pid}/children`;
  return existsSync(list) ? readFileSync(list, 'utf8').split(' ').filter(Boolean).map(Number) : [];
}

/** With `PROFILE=FILE`, it saves the owner's CPU profile there, and prints its top. */
export async function cluster(runs = 200): Promise<void> {
  if (temporalSkip()) return;
  using board = new BenchBoard(CARDS);
  board.call('stop');
  const server = await TemporalServer.open();
  const runners = new Cluster(server, board.root);
  const bench = new ClusterBench(board, runners, runs);
  const profile = process.env.PROFILE && resolve(process.env.PROFILE);
  const flags = profile
    ? ['--cpu-prof', `--cpu-prof-dir=${dirname(profile)}`, `--cpu-prof-name=${basename(profile)}`]
    : [];
  const owner = spawn(process.execPath, [...flags, BINARY, 'workflow', 'serve'], {
    cwd: board.root,
    stdio: 'ignore',
  });
  const left = once(owner, 'exit');
  let watched: [number, number];
  try {
    await until('the owner is up', () => bench.project.liveOwners().length > 0);
    await bench.open();
    await bench.compareStarts();
    watched = await bench.compareShows(owner.pid!);
  } finally {
    rmSync(join(board.root, 'stay'), { force: true });
    const supervisors = runners.runners.flatMap(({ child }) => childrenOf(child.pid!));
    await runners.close();
    await bench.project.stop();
    await left;
    // A supervisor records the ending after its worker has left.
    const haveLeft = () =>
      processesIn(board.root).length === 0 && !supervisors.some((pid) => membersOf(pid).length > 0);
    await until('the workers have left', haveLeft, PATIENCE_MS);
    server.remove();
  }
  if (profile) printProfile(profile, ...watched);
}
