// A real Temporal dev server on loopback. It keeps its state in a file, so it can be restarted.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort, requireProgram, skipWithout } from './servers.js';
import { until } from './until.js';

export const temporalSkip = () => skipWithout('temporal', 'Temporal');

const NO_SETTINGS = ['--disable-config-file', '--disable-config-env'];

export class TemporalServer {
  readonly folder = mkdtempSync(join(tmpdir(), 'supercode-temporal-'));
  private readonly program = requireProgram('temporal');
  private readonly env = { HOME: this.folder, TEMPORAL_VERSION_CHECK_DISABLED: '1', GOGC: '400' };
  private child?: ChildProcess;

  private constructor(readonly port: number) {
    process.once('exit', this.remove);
  }

  /** It lasts until `remove`, or until this process has nothing else to do. */
  static async open(): Promise<TemporalServer> {
    const server = new TemporalServer(await freePort());
    await server.start();
    return server;
  }

  get address(): string {
    return `127.0.0.1:${this.port}`;
  }

  get pid(): number {
    return this.child!.pid!;
  }

  /** After `kill`, this starts it again with the same port and database. */
  async start(): Promise<void> {
    const words = [
      ...`server start-dev --headless --ip 127.0.0.1 --port ${this.port}`.split(' '),
      `--db-filename=${join(this.folder, 'temporal.db')}`,
      ...NO_SETTINGS,
      // A killed process loses nothing by these, and a write costs far less.
      '--sqlite-pragma=journal_mode=WAL',
      '--sqlite-pragma=synchronous=OFF',
      '--dynamic-config-value=frontend.enableServerVersionCheck=false',
    ];
    const path = join(this.folder, 'output');
    const log = openSync(path, 'w');
    const child = spawn(this.program, words, { env: this.env, stdio: ['ignore', log, log] });
    closeSync(log);
    child.unref();
    this.child = child;
    const isUp = () => {
      const output = readFileSync(path, 'utf8');
      if (child.exitCode !== null) throw new Error('Temporal stopped');
      return /Server:\s+\S+:\d+/.test(output);
    };
    await until('Temporal is up', isUp, 90_000).catch((error: Error) => {
      throw new Error(`${error.message}; it printed: ${readFileSync(path, 'utf8')}`);
    });
  }

  async kill(): Promise<void> {
    this.child?.ref();
    if (this.child?.kill('SIGKILL')) await once(this.child, 'exit');
  }

  /** What Temporal's own command line prints, as an operator would ask. */
  async cli(...words: string[]): Promise<string> {
    const all = [...words, '--address', this.address, ...NO_SETTINGS];
    const options = { env: this.env, maxBuffer: 2 ** 28 };
    return (await promisify(execFile)(this.program, all, options)).stdout;
  }

  readonly remove = (): void => {
    process.off('exit', this.remove);
    this.child?.kill('SIGKILL');
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  };
}
