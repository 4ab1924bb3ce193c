import { type StdioOptions, spawn } from 'node:child_process';
import { closeSync, existsSync } from 'node:fs';
import { messageOf, systemCode } from '../../model/errors.js';
import { excerpt } from '../../model/text.js';
import type { Launch } from '../launcher.js';
import { LAUNCH_VARIABLE } from './group.js';
import type { Output } from './output.js';
import type { RealStreams } from './real-streams.js';

export interface Exit {
  readonly code: number | null;
  readonly signal: string | null;
}

/** Runs a launch's setup and worker, in the caller's own process group. */
export class Commands {
  /** With no `streams`, they get Node's own. */
  constructor(
    private readonly launch: Launch,
    private readonly output: Output,
    private readonly streams: RealStreams | null,
  ) {
    if (!streams) return;
    output.take(streams.stdout.reader, 'stdout');
    output.take(streams.stderr.reader, 'stderr');
  }

  /** All that it prints counts as standard error, to keep it out of the worker's result. */
  runSetup(command: readonly string[]): Promise<Exit> {
    const errors = this.streams?.stderr.writeFd ?? 'pipe';
    return this.run('the setup', command, ['ignore', errors, errors], 'stderr');
  }

  runWorker(): Promise<Exit> {
    const { streams } = this;
    const stdio = streams && [streams.stdinFd, streams.stdout.writeFd, streams.stderr.writeFd];
    return this.run('the command', this.launch.command, stdio ?? 'pipe', 'stdout');
  }

  /** Lets the output end with its last writer. */
  release(): void {
    if (!this.streams) return;
    closeSync(this.streams.stdout.writeFd);
    closeSync(this.streams.stderr.writeFd);
  }

  private async run(
    role: string,
    [program = '', ...args]: readonly string[],
    stdio: StdioOptions,
    stdoutAs: 'stdout' | 'stderr',
  ): Promise<Exit> {
    const { cwd, env, key, stdin } = this.launch;
    try {
      return await new Promise<Exit>((resolve, reject) => {
        const child = spawn(program, args, { cwd, env: { ...env, [LAUNCH_VARIABLE]: key }, stdio });
        child.on('error', reject).on('exit', (code, signal) => resolve({ code, signal }));
        if (child.stdout) this.output.take(child.stdout, stdoutAs);
        if (child.stderr) this.output.take(child.stderr, 'stderr');
        // A worker need not read its brief.
        child.stdin?.on('error', () => child.stdin?.destroy()).end(stdin);
      });
    } catch (cause) {
      const message = `${role} "${excerpt(program, 200)}" could not be run: ${whyNot(cause, cwd)}`;
      throw new Error(message, { cause });
    }
  }
}

function whyNot(error: unknown, cwd: string): string {
  if (!existsSync(cwd)) return `its folder ${cwd} does not exist`;
  if (systemCode(error) === 'ENOENT') return 'it is not installed, or not on the PATH';
  if (systemCode(error) === 'EACCES') return 'it is not executable';
  return excerpt(messageOf(error), 200);
}
