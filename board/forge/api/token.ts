import { spawn } from 'node:child_process';
import { messageOf, systemCode } from '../../model/errors.js';
import { excerpt } from '../../model/text.js';
import { ForgeError } from '../forge.js';

const MOST_OUTPUT = 16_384;
/** Hiding a shorter one would spoil ordinary words, and no forge issues one. */
const SHORTEST_SECRET = 8;

export interface TokenCommand {
  readonly words: readonly string[];
  readonly cwd: string | undefined;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

/** The token that a command prints. It is kept in memory only. */
export class Token {
  private value: string | undefined;

  constructor(private readonly command: TokenCommand) {}

  async get(): Promise<string> {
    return (this.value ??= await print(this.command));
  }

  forget(): void {
    this.value = undefined;
  }

  hiddenIn(text: string): string {
    const { value = '' } = this;
    return value.length < SHORTEST_SECRET ? text : text.replaceAll(value, '[token]');
  }
}

/** A failure names only the program: its arguments and its output may hold the token. */
function print({ words, cwd, timeoutMs, signal }: TokenCommand): Promise<string> {
  const [program = '', ...args] = words;
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, {
      cwd,
      stdio: ['ignore', 'pipe', 'ignore'],
      detached: true,
    });
    let output = '';
    let name = ` "${excerpt(program)}"`;
    const finish = (problem?: string): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', onAbort);
      child.stdout.destroy();
      if (problem === undefined) return resolve(output.trim());
      const isRunning = child.exitCode === null && child.signalCode === null;
      if (child.pid !== undefined && isRunning) process.kill(-child.pid, 'SIGKILL');
      const message = `the token's command${name} ${problem}`;
      reject(new ForgeError({ kind: 'bad_token' }, message));
    };
    const onAbort = (): void => finish('was stopped');
    const timer = setTimeout(finish, timeoutMs, `did not finish in ${timeoutMs / 1000} s`);
    signal.addEventListener('abort', onAbort);
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      output += text;
      if (output.length > MOST_OUTPUT) finish('printed more than a token');
    });
    child.on('error', (error) => {
      // A lone word that cannot be run may be the token itself, pasted in place of a command.
      if (args.length === 0) name = '';
      const code = systemCode(error) ?? messageOf(error);
      finish(code === 'ENOENT' ? 'is not installed, or not on the PATH' : `could not run: ${code}`);
    });
    child.on('close', (code, ended) => {
      if (code !== 0) finish(`failed with ${ended ?? `exit code ${code}`}`);
      else if (output.trim() === '') finish('printed nothing');
      else finish(/^[!-~]+$/.test(output.trim()) ? undefined : 'printed more than a token');
    });
  });
}
