import type { ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { simpleGit } from 'simple-git';
import { excerpt, splitLines } from '../model/text.js';
import { endProcessTree } from './process-tree.js';

export interface GitLimits {
  readonly timeoutMs: number;
  /** Ends the running command and refuses later ones. */
  readonly signal?: AbortSignal;
}

export interface GitCall {
  readonly input?: Buffer;
  readonly env?: Readonly<Record<string, string>>;
  readonly config?: readonly string[];
  /** Exit code 1 is an answer ("no such thing"), not a failure. */
  readonly mayFindNothing?: boolean;
  /** The command talks to a remote, through helpers that may outlive it. */
  readonly isRemote?: boolean;
  readonly timeoutMs?: number;
}

const CONFIG = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'credential.interactive=false'];

const UNATTENDED = {
  LC_ALL: 'C',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  // Empty, it also keeps git from falling back on core.askPass and SSH_ASKPASS.
  GIT_ASKPASS: '',
  GCM_INTERACTIVE: 'never',
  // Keeps the user's own ssh command off the terminal, with no need to change that command.
  SSH_ASKPASS: 'false',
  SSH_ASKPASS_REQUIRE: 'force',
};

/** Variables by which a caller, such as a hook, would point git at another repository or author. */
const CALLERS_OWN =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|PREFIX|\w*OBJECT_DIRECTOR\w+|CONFIG(_PARAMETERS|_COUNT)?|(AUTHOR|COMMITTER)_\w+|\w+_PATHSPECS)$/;

function environment(extra: GitCall['env']): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !CALLERS_OWN.test(name));
  return { ...Object.fromEntries(inherited), ...UNATTENDED, ...extra };
}

/** Git's complaint as one line that is safe to show: a remote writes part of it. */
function complaintIn(stderr: string): string {
  const lines = splitLines(stderr)
    .map((line) => line.replaceAll(/\p{Cc}/gu, ' ').trim())
    .filter((line) => !/^(hint:|To |remote:$|error: failed to push|$)/.test(line))
    .map((line) => line.replace(/^(fatal|error): /, '').replace(/\.$/, ''));
  return excerpt(
    lines
      .slice(0, 3)
      .join('; ')
      .replaceAll(/\/\/[^\s/]+@/g, '//'),
    300,
  );
}

export function fieldsOf(output: string, separator: string = '\0'): string[] {
  return output.split(separator).filter((field) => field !== '');
}

export function inputOf(fields: readonly string[], terminator: string = '\0'): Buffer {
  return Buffer.from(fields.map((field) => field + terminator).join(''));
}

/** Runs git in one folder with no prompts, hooks or optional locks, and never for too long. */
export class Git {
  constructor(
    private readonly folder: string,
    private readonly limits: GitLimits,
  ) {}

  /** The same limits in another folder. */
  in(folder: string): Git {
    return new Git(folder, this.limits);
  }

  /** The command's output without its last newline. */
  async run(args: readonly string[], call: GitCall = {}): Promise<string> {
    const { signal } = this.limits;
    signal?.throwIfAborted();
    const timeoutMs = call.timeoutMs ?? this.limits.timeoutMs;
    const { promise: interrupted, resolve: interrupt } = deferred<Error>();
    const late = `git ${args[0]} gave no answer in ${timeoutMs / 1000} s`;
    const timer = setTimeout(() => interrupt(new Error(late)), timeoutMs).unref();
    const onAbort = (): void => interrupt(new Error(`git ${args[0]} was stopped`));
    signal?.addEventListener('abort', onAbort);
    const running = this.start(args, call);
    try {
      const result = await Promise.race([running.output, interrupted]);
      if (typeof result === 'string') return result.replace(/\n$/, '');
      await end(await running.child);
      throw result;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    }
  }

  private start(
    args: readonly string[],
    call: GitCall,
  ): { output: Promise<string>; child: Promise<ChildProcess | undefined> } {
    const env = environment(call.env);
    const git = simpleGit({
      baseDir: this.folder,
      config: [...CONFIG, ...(call.config ?? [])],
      allowConfig: [...CONFIG, ...(call.config ?? [])].map((pair) => pair.replace(/=.*/, '')),
      // The environment is the user's own; no text of a board chooses what is in it.
      allowEnvironment: Object.keys(env),
      input: () => call.input,
      // An ssh master connection keeps git's pipes open after git has left.
      completion: { onClose: true, onExit: call.isRemote ? 250 : false },
      errors: (_error, { exitCode, stdErr }) => {
        if (exitCode === 0 || (exitCode === 1 && call.mayFindNothing)) return undefined;
        const complaint = complaintIn(Buffer.concat(stdErr).toString());
        if (complaint.includes('spawn git ENOENT')) return Buffer.from('git is not installed');
        return Buffer.from(complaint || `git ${args[0]} failed with exit code ${exitCode}`);
      },
    }).env(env);

    // simple-git shows a child's pipes but not its pid, and its own timeout signals git alone.
    // Node announces each child, and the pipe tells which one is ours.
    const spawned: ChildProcess[] = [];
    const onSpawn = (message: unknown): void => {
      spawned.push((message as { process: ChildProcess }).process);
    };
    const { promise: child, resolve: found } = deferred<ChildProcess | undefined>();
    subscribe('child_process', onSpawn);
    git.outputHandler((_name, stdout) => {
      found(spawned.find((each) => each.stdout === stdout));
      // simple-git waits 50 ms more for a command that printed nothing, as half of ours do.
      stdout.once('end', () => stdout.emit('data', Buffer.alloc(0)));
    });
    return {
      output: Promise.resolve(git.raw([...args])).finally(() => found(undefined)),
      child: child.finally(() => unsubscribe('child_process', onSpawn)),
    };
  }
}

async function end(child: ChildProcess | undefined): Promise<void> {
  if (child?.pid === undefined) return;
  if (child.exitCode === null && child.signalCode === null) await endProcessTree(child.pid);
  for (const pipe of child.stdio) pipe?.destroy();
}

function deferred<T>(): { promise: Promise<T>; resolve: (value: T) => void } {
  let resolve!: (value: T) => void;
  const promise = new Promise<T>((settle) => (resolve = settle));
  return { promise, resolve };
}
