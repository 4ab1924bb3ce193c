import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import type { SimpleGit } from 'simple-git';
import { excerpt, splitLines } from '../model/text.js';
import { endChildWithArgument } from './process-tree.js';

export interface GitLimits {
  readonly timeoutMs: number;
  /** Ends the running command and refuses later ones. */
  readonly signal?: AbortSignal;
}

export interface GitCall {
  readonly input?: Buffer;
  readonly env?: Readonly<Record<string, string>>;
  readonly config?: readonly string[];
  /** Treats exit code 1 as "not found", and not as a failure. */
  readonly mayFindNothing?: boolean;
  /** The command talks to a remote, through helper processes that may outlive it. */
  readonly isRemote?: boolean;
  readonly timeoutMs?: number;
}

const CONFIG = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'credential.interactive=false'];

const ENVIRONMENT = {
  LC_ALL: 'C',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  // An empty value also stops git from falling back on core.askPass and SSH_ASKPASS.
  GIT_ASKPASS: '',
  GCM_INTERACTIVE: 'never',
  // These two stop the user's own ssh command from prompting, without changing that command.
  SSH_ASKPASS: 'false',
  SSH_ASKPASS_REQUIRE: 'force',
  // simple-git waits 50 ms after a command that prints nothing, as half of ours do. This makes git
  // print its folders to stderr as it starts.
  GIT_TRACE_SETUP: '1',
};

/** Variables by which a caller, such as a hook, would point git at another repository or author. */
const NOT_INHERITED =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|PREFIX|\w*OBJECT_DIRECTOR\w+|CONFIG|(AUTHOR|COMMITTER)_\w+|\w+_PATHSPECS)$/;

const SETUP_TRACE = /^(remote: )?([\d:.]+ (\S+ +)?)?setup: /;
const CHATTER = /^(hint:|To |Pushing to |POST git-|remote:$|error: failed to push|$)/;

/** These make a fetch update only the refs that it names, whatever the user's settings say. */
export const FETCH_FLAGS: readonly string[] = [
  '--refmap=',
  '--no-write-fetch-head',
  '--no-tags',
  '--no-prune',
  '--no-recurse-submodules',
  '--no-auto-gc',
  '--no-write-commit-graph',
];

/** Git's error as one line that is safe to show: a remote can write part of it. */
function errorLine(stderr: string, stdout: string): string {
  // `push --porcelain` reports a rejected ref on stdout.
  const rejections = splitLines(stdout).filter((line) => line.startsWith('!\t'));
  const lines = [...splitLines(stderr), ...rejections]
    .map((line) => line.replaceAll(/\p{Cc}/gu, ' ').trim())
    .filter((line) => !SETUP_TRACE.test(line) && !CHATTER.test(line))
    .map((line) => line.replace(/^(fatal|error): /, '').replace(/\.$/, ''));
  const text = lines.slice(0, 3).join('; ');
  if (text.includes('spawn git ENOENT')) return 'git is not installed';
  // A URL may hold a password.
  return excerpt(text.replaceAll(/\/\/[^\s/]+@/g, '//'), 300);
}

/** The keys of the settings that an environment gives git. */
function settingsIn(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, key = '']) =>
    /^GIT_CONFIG_KEY_\d+$/.test(name) ? key : [],
  );
}

export function fieldsOf(output: string, separator: string = '\0'): string[] {
  return output.split(separator).filter((field) => field !== '');
}

export function inputOf(fields: readonly string[], terminator: string = '\0'): Buffer {
  return Buffer.from(fields.map((field) => field + terminator).join(''));
}

/** Runs git in one folder, with a time limit and with no prompts, hooks or optional locks. */
export class Git {
  constructor(
    private readonly folder: string,
    private readonly limits: GitLimits,
  ) {}

  /** The same limits in another folder. */
  in(folder: string): Git {
    return new Git(folder, this.limits);
  }

  /** Runs a command that simple-git has no method for. The output loses its last newline. */
  async run(args: readonly string[], call: GitCall = {}): Promise<string> {
    return (await this.use((git) => git.raw([...args]), call)).replace(/\n$/, '');
  }

  /** Runs one of simple-git's methods, as in `git.use((it) => it.revparse('HEAD'))`. */
  async use<T>(method: (git: SimpleGit) => Promise<T>, call: GitCall = {}): Promise<T> {
    const { simpleGit } = await import('simple-git');
    const { signal } = this.limits;
    const timeoutMs = call.timeoutMs ?? this.limits.timeoutMs;
    signal?.throwIfAborted();
    // simple-git does not reveal the pid, so this argument identifies the process.
    const tag = `supercode.call=${randomUUID()}`;
    const config = [...CONFIG, ...(call.config ?? []), tag];
    const inherited = Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name));
    const env = { ...Object.fromEntries(inherited), ...ENVIRONMENT, ...call.env };
    const cancel = new AbortController();
    let command = 'git';
    let pipes: Readable[] = [];

    const git = simpleGit({
      baseDir: this.folder,
      abort: cancel.signal,
      config,
      // The environment is the user's own. No text from a board can get into it.
      allowConfig: [...config.map((pair) => pair.replace(/=.*/, '')), ...settingsIn(env)],
      allowEnvironment: Object.keys(env),
      unsafe: { allowUnsafeConfigEnvCount: true },
      input: () => call.input,
      // An ssh master connection keeps git's pipes open after git has exited.
      completion: { onClose: true, onExit: call.isRemote ? 250 : false },
      // By default, a failure with nothing on stderr would count as a success.
      errors: (_error, { exitCode, stdErr, stdOut }) => {
        if (exitCode === 0 || (exitCode === 1 && call.mayFindNothing)) return undefined;
        const line = errorLine(Buffer.concat(stdErr).toString(), Buffer.concat(stdOut).toString());
        return Buffer.from(line || `${command} failed with exit code ${exitCode}`);
      },
    });
    git.env(env).outputHandler((_binary, stdout, stderr, args) => {
      command = `git ${args[args.indexOf(tag) + 1]}`;
      pipes = [stdout, stderr] as Readable[];
    });

    let interrupt!: (reason: string) => void;
    const interrupted = new Promise<string>((resolve) => (interrupt = resolve));
    const timer = setTimeout(interrupt, timeoutMs, `gave no answer in ${timeoutMs / 1000} s`);
    timer.unref();
    const onAbort = (): void => interrupt('was stopped');
    signal?.addEventListener('abort', onAbort);
    try {
      const result = await Promise.race([method(git).then((value) => ({ value })), interrupted]);
      if (typeof result !== 'string') return result.value;
      // simple-git's `abort` and `timeout` signal git alone, which would orphan a hanging ssh. So
      // the whole tree is ended first, and `abort` covers a command that has yet to start.
      await endChildWithArgument(tag);
      cancel.abort();
      for (const pipe of pipes) pipe.destroy();
      throw new Error(`${command} ${result}`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    }
  }
}
