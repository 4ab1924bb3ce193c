// A folder in which the built binary is run as a user would run it, with a real owner.
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Test } from 'tap';
import { nativeCallerOf } from '../../board/client/native.js';
import { type Client, type ConnectOptions, connectWith } from '../../board/client/typed-client.js';
import { type Installation, PROTOCOL } from '../../board/contract/protocol.js';
import { Home } from '../../board/home/paths.js';
import { createHome } from '../../board/home/trust.js';
import { WorkflowError } from '../../board/model/errors.js';
import { type Caller, commandOf, usualCaller } from './callers.js';
import { askOwner } from './command.js';
import { temporaryFolder } from './folders.js';
import { isolateGit } from './git.js';

export const CHECKOUT = join(import.meta.dirname, '..', '..');
export const BINARY = join(CHECKOUT, 'dist', 'supercode.cjs');
/** The native caller, which the build makes where there is a C compiler. */
export const NATIVE = nativeCallerOf(dirname(BINARY));
/** Older than any build, so the owner that is up serves it. */
export const TEST_VERSION = { release: '0.0.0', built: 0, protocol: PROTOCOL };

// tap puts its TypeScript loaders into every child process, which makes each start ten times slower.
createRequire(import.meta.url)('process-on-spawn').removeAllListeners();
for (const name of Object.keys(process.env)) {
  if (/^(NODE_OPTIONS|NODE_EXTRA_CA_CERTS|SUPERCODE_.*|HERMES_.*)$/.test(name))
    delete process.env[name];
}
process.env.XDG_CONFIG_HOME = '/nonexistent';
isolateGit();

export interface Ran {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  stdin?: string | Buffer;
  binary?: string;
}

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc/self') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return false;
  }
}

/** The code of the error that a call is refused with. */
export async function refusal(call: Promise<unknown>): Promise<string> {
  try {
    await call;
    return 'not refused';
  } catch (error) {
    if (error instanceof WorkflowError) return error.code;
    throw error;
  }
}

export class Project {
  /** The program that `run` and `start` use, unless a call names a binary. */
  caller: Caller;
  protected readonly installation: Installation;
  private readonly clients: Client[] = [];

  constructor(
    t: Pick<Test, 'teardown'>,
    readonly root: string,
    dist = dirname(BINARY),
  ) {
    this.caller = usualCaller(dist);
    this.installation = { version: TEST_VERSION, dist };
    t.teardown(() => this.stop());
  }

  path(name: string): string {
    return join(this.root, name);
  }

  read(name = 'BOARD.md'): string {
    return readFileSync(this.path(name), 'utf8');
  }

  write(name: string, content: string | Buffer): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  /** Replaces text in a file, as a person would in an editor. */
  edit(from: string | RegExp, to: string, name = 'BOARD.md'): void {
    const edited = this.read(name).replace(from, to);
    if (edited === this.read(name)) throw new Error(`${name} does not hold ${String(from)}`);
    this.write(name, edited);
  }

  /** `words` are those after `supercode workflow`. */
  run(words: string | string[], options: RunOptions = {}): Promise<Ran> {
    return this.supercode(
      ['workflow', ...(typeof words === 'string' ? words.split(' ') : words)],
      options,
    );
  }

  start(argv: string[], options: RunOptions = {}) {
    const [program, ...first] = options.binary
      ? [process.execPath, options.binary]
      : commandOf(this.caller, this.installation.dist);
    const child = spawn(program, [...first, ...argv], {
      cwd: options.cwd ?? this.root,
      env: { ...process.env, ...options.env },
    });
    const ran: Ran = { code: null, stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text: string) => (ran.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (ran.stderr += text));
    // The binary stops reading input that is over its limit.
    child.stdin.on('error', () => child.stdin.destroy()).end(options.stdin);
    const ended = new Promise<Ran>((resolve, reject) => {
      child.on('error', reject).on('close', (code) => resolve({ ...ran, code }));
    });
    return { child, ran, ended };
  }

  supercode(argv: string[], options: RunOptions = {}): Promise<Ran> {
    return this.start(argv, options).ended;
  }

  /**
   * The answer of a call that must succeed. It starts the binary only if the call has options or no
   * owner can answer it, so use `run` where the binary is the point.
   */
  async json(words: string | string[], options?: RunOptions): Promise<any> {
    const all = typeof words === 'string' ? words.split(' ') : words;
    const argv = ['workflow', '--json', ...all];
    const asked = options ? null : await askOwner(this.installation, this.root, argv);
    const ran = asked ?? (await this.supercode(argv, options));
    if (ran.code !== 0) throw new Error(`${all.join(' ')} exited ${ran.code}: ${ran.stderr}`);
    return JSON.parse(ran.stdout);
  }

  /** Sets up a board with this command line, in a home in the project's own folder. */
  async init(words = 'init'): Promise<void> {
    createHome(new Home(this.path('.supercode')));
    await this.json(words);
  }

  async connect(options: ConnectOptions = {}): Promise<Client> {
    const client = await connectWith(this.installation, {
      cwd: this.root,
      actor: 'ada',
      ...options,
    });
    this.clients.push(client);
    return client;
  }

  async ownerPid(): Promise<number> {
    return (await this.json('status')).owner?.pid;
  }

  /** Every process that has been this home's owner and is still there. */
  liveOwners(home = '.supercode'): number[] {
    const log = existsSync(this.path(`${home}/owner.log`)) ? this.read(`${home}/owner.log`) : '';
    return [...log.matchAll(/\[(\d+)\] owner .* started/g)]
      .map(([, pid]) => Number(pid))
      .filter(isAlive);
  }

  async stop(): Promise<void> {
    await Promise.all(this.clients.splice(0).map((client) => client.close()));
    if (existsSync(this.root)) await this.json('stop');
  }
}

/** A project with a board, which holds `text` if that is given. */
export async function newProject(
  t: Test,
  text?: string,
  init = 'init',
  dist?: string,
): Promise<Project> {
  const project = new Project(t, temporaryFolder(t), dist);
  if (text !== undefined) project.write('BOARD.md', text);
  await project.init(init);
  return project;
}

/** A document of cards `t_00000001` and up. */
export function boardOf(...titles: string[]): string {
  const cards = titles.map((title, at) => `## ${idOf(at + 1)} — ${title}\nstatus: todo\n`);
  return ['# Board\n', ...cards].join('\n');
}

export function idOf(number: number): string {
  return `t_${number.toString(16).padStart(8, '0')}`;
}
