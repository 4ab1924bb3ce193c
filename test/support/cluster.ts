// Runners, as processes of the built binary, around a real Temporal server.
import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Test } from 'tap';
import { stringify } from 'yaml';
import { temporaryFolder } from './folders.js';
import { BINARY, type Project } from './project.js';
import { TcpProxy } from './tcp-proxy.js';
import { TemporalServer } from './temporal.js';
import { until } from './until.js';

export { temporalSkip } from './temporal.js';

/** `supercode workflow runner`, started in a folder of its own that has no board. */
export class Runner {
  /** All that it has printed, over its restarts. */
  output = '';
  child!: ChildProcess;
  /** Its exit code, or null after a signal. */
  ended!: Promise<number | null>;

  constructor(
    readonly folder: string,
    settings: object,
    private readonly env: NodeJS.ProcessEnv = {},
    private readonly binary = BINARY,
  ) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'runner.yaml'), stringify(settings));
    this.start();
  }

  get root(): string {
    return join(this.folder, 'root');
  }

  /** After `kill`, this starts it again with the same files. */
  start(): void {
    const words = ['workflow', 'runner', '--config', 'runner.yaml', '--root', this.root];
    const options = { cwd: this.folder, env: { ...process.env, ...this.env } };
    const child = (this.child = spawn(process.execPath, [this.binary, ...words], options));
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => (this.output += text));
    this.ended = once(child, 'exit').then(([code]) => code);
  }

  /** Sends a signal that ends it, and waits until it has. */
  kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null> {
    this.child.kill(signal);
    return this.ended;
  }
}

let shared: Promise<TemporalServer> | undefined;

/** One server for a test file. */
export const sharedTemporal = () => (shared ??= TemporalServer.open());

let clusters = 0;

/**
 * Open this before the `Site`, so that its runners are still there when the site stops its workers.
 * Start them after, so that they have the site's `$OUT`.
 */
export class Cluster {
  /** No other test on the server has it. */
  readonly pool = `pool-${++clusters}`;
  readonly runners: Runner[] = [];
  /** The `engine` setting, for the owner and for runners. */
  readonly engine: { temporal: string; key_file: string };
  private readonly proxies: TcpProxy[] = [];

  constructor(
    readonly server: TemporalServer,
    readonly folder: string,
    private readonly binary = BINARY,
  ) {
    this.engine = { temporal: server.address, key_file: join(folder, 'key') };
    writeFileSync(this.engine.key_file, randomBytes(32).toString('hex'), { mode: 0o600 });
  }

  /** A test that kills the file's server starts it again before it ends. */
  static async open(t: Test): Promise<Cluster> {
    const cluster = new Cluster(await sharedTemporal(), temporaryFolder(t));
    t.teardown(() => cluster.close());
    return cluster;
  }

  /** Starts a runner with these keys of `runner.yaml`. `engine` and `pool` have defaults. */
  runner(settings: object, env?: NodeJS.ProcessEnv): Runner {
    const folder = join(this.folder, `runner-${this.runners.length + 1}`);
    const all = { engine: this.engine, pool: this.pool, ...settings };
    const runner = new Runner(folder, all, env, this.binary);
    this.runners.push(runner);
    return runner;
  }

  /** A way to the server that can be cut: give its address as `engine.temporal`. */
  async proxy(tls?: Parameters<typeof TcpProxy.open>[1]): Promise<TcpProxy> {
    const proxy = await TcpProxy.open(this.server.port, tls);
    this.proxies.push(proxy);
    return proxy;
  }

  /** Waits until the owner has heard of every runner that is up. */
  async joined(owner: Project): Promise<void> {
    const { length } = this.runners.filter(({ child }) => child.exitCode === null && !child.killed);
    const hasAll = async () => (await owner.json('runners')).length >= length;
    await until('the runners have joined', hasAll, 60_000);
  }

  async close(): Promise<void> {
    await Promise.all(this.runners.map((runner) => runner.kill()));
    for (const proxy of this.proxies) proxy.close();
  }
}
