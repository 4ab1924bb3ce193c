import { resolve } from 'node:path';
import { type Installation, MAX_REQUEST_BYTES, type NewRequest } from '../contract/protocol.js';
import type { BriefCardJson } from '../contract/results.js';
import { VERB_SUMMARY } from '../contract/verb-summary.js';
import type { Results, VerbInput, VerbName, VerbsWith } from '../contract/verbs.js';
import { Home, findHome } from '../home/paths.js';
import { type ErrorJson, WorkflowError } from '../model/errors.js';
import { KEYED_REQUEST } from '../model/ids.js';
import { OwnerLink, callerIn } from './link.js';

/** Room for what a request holds besides its input. */
const ENVELOPE_BYTES = 64 * 1024;

export interface CallOptions {
  /** As `--board`. */
  board?: string;
  /** As `--as`. */
  actor?: string;
  /** Gets each line that the command line would print as a warning. */
  onWarning?: (warning: string) => void;
  /** @internal A write that is sent again with this key gets its first answer. */
  requestKey?: string;
  /** @internal The run that a write is part of. It is refused once that run has ended. */
  run?: string;
  /** @internal After a `stop`, the call waits until someone else starts an owner. */
  isBackground?: boolean;
}

export interface ConnectOptions extends CallOptions {
  /** As `--root`. */
  root?: string;
  /** Where the search for a home starts; the current folder by default. */
  cwd?: string;
}

export type Verb = Exclude<VerbName, VerbsWith<{ place: 'caller' }>>;

export interface Client {
  call(
    verb: 'list',
    input: VerbInput<'list'> & { brief: true },
    options?: CallOptions,
  ): Promise<BriefCardJson[]>;
  /** Answers what `--json` prints, or rejects with a `WorkflowError`. Calls may overlap. */
  call<Name extends Verb>(
    verb: Name,
    input?: VerbInput<Name>,
    options?: CallOptions,
  ): Promise<Results[Name]>;
  /** Ends the connection once the calls under way are answered. The owner stays. */
  close(): Promise<void>;
}

async function askLocally(link: OwnerLink, request: NewRequest, verb: Verb): Promise<unknown> {
  const terminal = { interactive: false, color: false, columns: null };
  const call = { argv: ['workflow', verb, '--json'], terminal };
  const output = await link.answerLocally({ ...request, call });
  const value: unknown = JSON.parse(output?.stdout ?? 'null');
  if (output?.code === 0) return value;
  throw WorkflowError.fromJSON((value as { error: ErrorJson }).error);
}

/** @internal Left out of the package's types, which would otherwise need Node's. */
export async function connectWith(
  installation: Installation,
  defaults: ConnectOptions,
): Promise<Client> {
  const { env } = process;
  const cwd = resolve(defaults.cwd ?? '.');
  const found = findHome({ root: defaults.root, cwd, env }, 'use');
  const link = new OwnerLink(new Home(found.path), installation);
  if (!link.home.isInUse()) throw link.home.noBoard();
  await link.attach();
  const caller = callerIn({ cwd, env }, found, link.home);
  const underWay = new Set<Promise<unknown>>();

  async function call(verb: Verb, input: unknown, options: CallOptions): Promise<unknown> {
    if (Buffer.byteLength(JSON.stringify(input)) > MAX_REQUEST_BYTES - ENVELOPE_BYTES) {
      const message = 'that input is over the limits of 1 MiB for a text and 16 MiB for a call';
      throw new WorkflowError('over_limit', message, 'Shorten it.');
    }
    const request = {
      ...caller,
      board: options.board ?? defaults.board ?? caller.board,
      actor: options.actor ?? defaults.actor ?? caller.actor,
      run: options.run ?? caller.run,
      call: { verb, input },
      ...(options.requestKey && { id: KEYED_REQUEST + options.requestKey }),
    };
    const startsNoOwner =
      VERB_SUMMARY.startNoOwner.includes(verb) && !(input as { fresh?: boolean } | null)?.fresh;
    const answered = await (startsNoOwner
      ? link.ask(request)
      : link.send(request, options.isBackground));
    if (!answered) return askLocally(link, request, verb);
    const { answer } = answered;
    if (answer.type === 'error') throw WorkflowError.fromJSON(answer.error);
    if (answer.type !== 'result') throw new Error(`the owner answered with ${answer.type}`);
    for (const warning of answer.warnings) (options.onWarning ?? defaults.onWarning)?.(warning);
    if (verb === 'stop') await link.awaitExit((answer.value as { pid: number }).pid);
    return answer.value;
  }

  return {
    call<Name extends Verb>(verb: Name, input = {}, options = {}): Promise<Results[Name]> {
      const answered = call(verb, input, options).finally(() => underWay.delete(answered));
      underWay.add(answered);
      return answered as Promise<Results[Name]>;
    },
    async close(): Promise<void> {
      await Promise.allSettled(underWay);
      link.close();
    },
  };
}
