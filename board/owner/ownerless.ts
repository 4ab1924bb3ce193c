// The calls that are answered in the caller's own process, because no owner is up or none is needed.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TrackedFile } from '../backings/tracked-file.js';
import { loadBundle } from '../client/bundles.js';
import { OwnerLink } from '../client/link.js';
import { compileNativeCaller, linkNativeCaller } from '../client/native.js';
import { ownerTimeout, sleep } from '../client/reach.js';
import { tuneForOwning } from '../client/tuning.js';
import type { Invocation, Launch, LocalCall, ParseCommand } from '../contract/front.js';
import { INSTRUCTIONS } from '../contract/instructions.js';
import { type Output, failure } from '../contract/printing.js';
import type { CommandRequest } from '../contract/protocol.js';
import {
  type Parsed,
  type Results,
  type VerbName,
  type VerbsWith,
  specOf,
} from '../contract/verbs.js';
import { flagValue, hasFlag, splitWords } from '../contract/words.js';
import { currentSlug } from '../held/boards.js';
import { ownerEnvironment } from '../home/environment.js';
import { type Home, readSlug } from '../home/paths.js';
import { createHome, requireTrusted } from '../home/trust.js';
import { type ErrorJson, WorkflowError, toWorkflowError } from '../model/errors.js';
import { boardToJoin } from '../publish/join.js';
import { planInit, previewInit } from '../verbs/home/init.js';
import { mergeDriver } from '../verbs/home/merge-driver.js';
import { statusWithoutOwner } from '../verbs/home/status.js';
import { HomeLock } from '../held/home-lock.js';

const TAKEOVER_MS = 60_000;
const NEEDS_OWNER = Symbol('needs an owner');

interface OwnerlessCall extends LocalCall {
  readonly home: Home;
  readonly parseCommand: ParseCommand;
}

type VerbCall = OwnerlessCall & Invocation & { readonly warn: (line: string) => void };

/** Takes the lock, stopping any owner. It polls, since a starting or exiting owner has no socket. */
async function takeOver(
  { request, home, installation }: OwnerlessCall,
  sparesForeground: boolean,
): Promise<{ lock: HomeLock; stopped: number | null }> {
  const link = new OwnerLink(home, installation);
  const ask = async <Name extends 'status' | 'stop'>(verb: Name): Promise<Results[Name] | null> => {
    const answered = await link.ask({ ...request, call: { verb, input: {} } });
    return answered?.answer.type === 'result' ? (answered.answer.value as Results[Name]) : null;
  };
  let stopped: number | null = null;
  for (const deadline = Date.now() + TAKEOVER_MS; Date.now() < deadline; await sleep()) {
    const lock = HomeLock.take(home.lock);
    if (lock) {
      link.close();
      return { lock, stopped };
    }
    const owner = (await ask('status'))?.owner;
    if (owner?.foreground && sparesForeground) {
      const message = `process ${owner.pid} already serves ${home.path}`;
      throw new WorkflowError('owner_running', message, 'Run `stop` first to replace it.');
    }
    if (owner) stopped = (await ask('stop'))?.pid ?? stopped;
  }
  throw ownerTimeout(home, 'does not give up its lock');
}

/** In a fresh clone, the usual advice would start a second board beside the team's. */
async function noBoard({ home, request }: OwnerlessCall, slug?: string): Promise<WorkflowError> {
  const error = home.noBoard(slug);
  const shared = request.namedHome ? null : await boardToJoin(request.cwd);
  if (!shared) return error;
  return new WorkflowError(error.code, `${error.message}, but ${shared.cause}`, shared.hint);
}

async function stop(call: OwnerlessCall): Promise<Results['stop']> {
  if (!existsSync(call.home.lock)) return { stopped: false, pid: null };
  const { lock, stopped } = await takeOver(call, false);
  lock.release();
  return { stopped: stopped !== null, pid: stopped };
}

async function serve(call: VerbCall): Promise<never> {
  const { home, installation, parseCommand } = call;
  const { verbose = false } = call.input as Parsed<'serve'>;
  if (!home.isInUse()) throw await noBoard(call, slugOf(call));
  requireTrusted(home);
  const { lock } = await takeOver(call, true);
  const kept = ownerEnvironment(process.env);
  for (const name of Object.keys(process.env)) if (!(name in kept)) delete process.env[name];
  process.chdir('/');
  const { Owner } = await import('./owner.js');
  await new Owner(home, lock, { ...installation, idleMs: null, verbose, parseCommand }).start();
  tuneForOwning();
  // The owner ends the process when it leaves.
  return new Promise(() => {});
}

function wantsJson({ call }: CommandRequest): boolean {
  return hasFlag(splitWords(call.argv), 'json');
}

/** Runs a front end. Each is a bundle of its own, so that no other verb loads it. */
async function runFront(call: VerbCall): Promise<unknown> {
  const { home, request, installation, name, input, board, actor = request.actor } = call;
  const { run } = loadBundle(installation.dist, name) as {
    run: (launch: Launch<VerbName>) => Promise<unknown>;
  };
  const root = request.namedHome ? home.path : undefined;
  const options = { cwd: request.cwd, root, board, actor };
  return run({ installation, options, json: wantsJson(request), input }).catch((error: unknown) => {
    // That bundle has its own copy of the class, which `instanceof` would not recognize here.
    const isWorkflowError = error instanceof Error && error.name === 'WorkflowError';
    throw isWorkflowError ? WorkflowError.fromJSON(error as WorkflowError) : error;
  });
}

/** Asks the owner, starting one if need be. If that fails, it checks what it can from here. */
async function doctor({ request, home, installation }: VerbCall): Promise<Results['doctor']> {
  let ownerFailure: ErrorJson | null = null;
  if (home.isInUse()) {
    const link = new OwnerLink(home, installation);
    try {
      const call = { verb: 'doctor', input: {} };
      const { answer } = await link.send({ ...request, id: undefined, call });
      if (answer.type === 'result') return answer.value as Results['doctor'];
      throw answer.type === 'error'
        ? WorkflowError.fromJSON(answer.error)
        : new Error(`the owner answered with ${answer.type}`);
    } catch (error) {
      if (home.isRelayed()) throw error;
      ownerFailure = toWorkflowError(error).toJSON();
    } finally {
      link.close();
    }
  }
  const { doctorWithoutOwner } = await import('../verbs/doctor/doctor.js');
  return doctorWithoutOwner({ home, cwd: request.cwd, program: request.caller, ownerFailure });
}

function slugOf({ home, board }: VerbCall): string {
  return board === undefined ? currentSlug(new TrackedFile(home.current)) : readSlug(board);
}

type Handler = (call: VerbCall) => unknown;

const HANDLERS: Readonly<Record<VerbsWith<{ place: 'caller' | 'either' }>, Handler>> = {
  status: ({ home, input, request }) =>
    (input as Parsed<'status'>).fresh && home.isInUse()
      ? NEEDS_OWNER
      : statusWithoutOwner(home, request.caller),
  doctor,
  stop,
  serve,
  ui: runFront,
  mcp: runFront,
  // A runner's files are no home's, so SUPERCODE_HOME does not say where they go.
  runner(call) {
    const namedHome = flagValue(splitWords(call.request.call.argv), 'root') !== undefined;
    return runFront({ ...call, request: { ...call.request, namedHome } });
  },
  instructions: () => ({ instructions: INSTRUCTIONS }),
  completion: runFront,
  'build-caller'({ installation }) {
    const path = compileNativeCaller(installation);
    linkNativeCaller(installation.dist);
    return { path };
  },
  'merge-driver'(call) {
    const { home, request, installation, input, warn } = call;
    const program = [process.execPath, join(installation.dist, 'supercode.cjs')];
    return mergeDriver({ ...request, home, slug: () => slugOf(call), program, warn }, input);
  },
};

async function invoke(call: VerbCall): Promise<unknown> {
  const { home, request, name, input } = call;
  const handler = (HANDLERS as Partial<Record<VerbName, Handler>>)[name];
  if (handler) return handler(call);
  const slug = slugOf(call);
  const { makesHome } = specOf(name);
  const { action, slug: named } = input as Parsed<'boards'>;
  if (name === 'init' && (input as Parsed<'init'>).dry_run)
    return previewInit({ ...request, home, slug }, input);
  if (makesHome === true || (makesHome !== undefined && makesHome === action && named)) {
    // An `init` that is refused leaves no home behind.
    await planInit({ ...request, home, slug: named ? readSlug(named) : slug }, input);
    createHome(home);
  } else if (!home.isInUse()) {
    throw await noBoard(call, slug);
  }
  return NEEDS_OWNER;
}

/** Null when the call has to go to an owner after all. */
export async function answerWithoutOwner(call: OwnerlessCall): Promise<Output | null> {
  const command = await call.parseCommand(call.request.call, call.installation);
  if (command.kind === 'answered') return command.output;
  if (command.kind === 'need_stdin') {
    return call.home.isInUse()
      ? null
      : failure((await noBoard(call)).toJSON(), wantsJson(call.request));
  }
  const warnings: string[] = [];
  try {
    const board = command.invocation.board ?? call.request.board;
    const warn = (line: string): void => void warnings.push(line);
    const value = await invoke({ ...call, ...command.invocation, board, warn });
    // `ui`, `mcp` and `runner` print for themselves.
    if (value === undefined) return { code: 0, stdout: '', stderr: '' };
    return value === NEEDS_OWNER ? null : command.succeeded(value, warnings);
  } catch (error) {
    return command.failed(error, warnings);
  }
}
