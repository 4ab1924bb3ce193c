// Checks a request, finds out who is calling, runs the verb and builds the response.
import { execFile } from 'node:child_process';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { fullStamp, statOf } from '../backings/tracked-file.js';
import type { Invocation, ParseCommand } from '../contract/front.js';
import { name, parseInput, readLine } from '../contract/inputs.js';
import type { Output } from '../contract/printing.js';
import {
  type Installation,
  PROTOCOL,
  type Request,
  type Version,
  isNewer,
} from '../contract/protocol.js';
import { VERBS, helpHint, specOf, verbNamed } from '../contract/verbs.js';
import { isDamage } from '../database/connection.js';
import { checkoutAround } from '../home/repository.js';
import { WorkflowError, systemCode, toWorkflowError } from '../model/errors.js';
import type { ReplyChannel, Response } from '../socket/listener.js';
import { Displaced } from '../state/local-state.js';
import { OwnerLeaving, type Services } from '../verbs/context.js';
import { runVerb } from '../verbs/run-verb.js';
import type { OwnerLog } from './log.js';
import { unwrapNative } from './native-requests.js';

/** Git's settings can include other files, whose changes the stamps would miss. */
const ASK_AGAIN_MS = 300_000;

function loginName(): string {
  try {
    return userInfo().username;
  } catch (error) {
    // Containers often run as a user that has no entry in the user database.
    if (systemCode(error) !== 'ERR_SYSTEM_ERROR') throw error;
    return process.env['USER'] || `user${process.getuid?.()}`;
  }
}

function askGit(cwd: string): Promise<string> {
  return new Promise((resolve) => {
    // No git, no such setting and an unreadable setting all mean that git has no name.
    execFile('git', ['config', '--get', 'user.name'], { cwd, timeout: 2000 }, (_error, stdout) => {
      const read = readLine(stdout);
      resolve('value' in read ? read.value : loginName());
    });
  });
}

/** Who a caller is when it does not say: git's user.name, or else the login name. */
class DefaultActors {
  private readonly known = new Map<string, { stamp: string; at: number; name: Promise<string> }>();

  of(cwd: string): Promise<string> {
    const checkout = checkoutAround(cwd);
    const { GIT_CONFIG_GLOBAL: global, XDG_CONFIG_HOME: settings } = process.env;
    const files = [
      global ?? join(homedir(), '.gitconfig'),
      join(settings || join(homedir(), '.config'), 'git', 'config'),
      ...(checkout ? [join(checkout.gitFolder, 'config')] : []),
    ];
    const stamp = files.map((path) => fullStamp(statOf(path))).join();
    const place = checkout?.top ?? '/';
    const known = this.known.get(place);
    if (known?.stamp === stamp && performance.now() - known.at < ASK_AGAIN_MS) return known.name;
    const asked = askGit(place);
    this.known.set(place, { stamp, at: performance.now(), name: asked });
    return asked;
  }
}

const idSchema = z.object({ id: z.string().max(200) });

const headerSchema = idSchema.extend({
  version: z.object({ release: z.string(), built: z.number(), protocol: z.number() }),
});

const envelopeSchema = headerSchema.extend({
  cwd: z.string(),
  namedHome: z.boolean(),
  board: z.string().optional(),
  actor: z.string().optional(),
  run: z.string().optional(),
  zone: z.string().optional(),
  caller: z.literal('native').optional(),
});
const verbRequestSchema = envelopeSchema.extend({
  call: z.object({ verb: z.string(), input: z.unknown() }),
});
const commandRequestSchema = envelopeSchema.extend({
  call: z.object({
    argv: z.array(z.string()),
    stdin: z.string().optional(),
    resume: z.string().optional(),
    terminal: z.object({
      interactive: z.boolean(),
      color: z.boolean(),
      columns: z.number().nullable(),
      rows: z.number().optional(),
    }),
  }),
});

export interface OwnerOptions extends Installation {
  /** Null for an owner in the foreground, which never leaves for being idle. */
  readonly idleMs: number | null;
  /** Whether it stays past that time while a lease can run out. Not if the user has set the time. */
  readonly staysForLeases?: boolean;
  readonly verbose: boolean;
  readonly parseCommand: ParseCommand;
}

interface RequestHost extends OwnerOptions {
  readonly services: Services;
  readonly log: OwnerLog;
  /** False once this owner takes no more calls. */
  isServing(): boolean;
  makeWayFor(newer: Version): void;
  /** Exits at once, for a failure that a new owner can recover from. */
  giveUp(error: unknown): void;
}

const LEAVING: Response = { reply: { type: 'leaving' } };

function printed({ stdout, ...rest }: Output, stopping?: number): Response {
  return { reply: { type: 'printed', ...rest, stopping }, payload: stdout };
}

function parseFrame<T>(schema: z.ZodType<T>, frame: unknown): T {
  return parseInput(
    schema,
    frame,
    (key) => key ?? 'the request',
    'Call through `supercode` or its client.',
  );
}

/** The schema is chosen by hand, since a union would make every typed call fail the other schema first. */
function readRequest(frame: object): Request {
  const isTyped = 'call' in frame && Object.hasOwn(frame.call ?? {}, 'verb');
  return parseFrame<Request>(isTyped ? verbRequestSchema : commandRequestSchema, frame);
}

export class Requests {
  private readonly defaultActors = new DefaultActors();

  constructor(private readonly host: RequestHost) {}

  async respond(frame: unknown, replyTo: ReplyChannel): Promise<Response> {
    let id: string | undefined;
    let response: Response;
    try {
      ({ id } = parseFrame(idSchema, frame));
      const request = unwrapNative(frame as object);
      response = this.admits(parseFrame(headerSchema, request).version, replyTo)
        ? await this.serve(readRequest(request), replyTo)
        : LEAVING;
    } catch (error) {
      response =
        error instanceof OwnerLeaving
          ? LEAVING
          : { reply: { type: 'error', error: this.reported(error).toJSON() } };
    }
    return { id, reply: response.reply, payload: response.payload };
  }

  private admits(theirs: Version, replyTo: ReplyChannel): boolean {
    const { host } = this;
    if (!replyTo.screen && isNewer(theirs, host.version)) host.makeWayFor(theirs);
    if (!host.isServing()) return false;
    if (theirs.protocol === PROTOCOL) return true;
    const message = `this supercode is ${theirs.release}, and the owner, ${host.version.release}, no longer serves it`;
    throw new WorkflowError('version_mismatch', message, 'Upgrade this copy of supercode.');
  }

  private async serve(request: Request, replyTo: ReplyChannel): Promise<Response> {
    const { call } = request;
    const warnings: string[] = [];
    if ('verb' in call) {
      const verb = verbNamed(call.verb);
      const hint = helpHint(verb);
      const input = parseInput<object>(VERBS[verb].input, call.input, (key) => key ?? verb, hint);
      const invocation = { name: verb, input };
      const value = await this.invoke(request, invocation, warnings, replyTo);
      return { reply: { type: 'result', value, warnings } };
    }
    const command = await this.host.parseCommand(call, this.host);
    if (command.kind === 'need_stdin') return { reply: { type: 'need_stdin', upTo: command.upTo } };
    if (command.kind === 'answered') return printed(command.output);
    try {
      const value = await this.invoke(request, command.invocation, warnings, replyTo);
      const stopping = command.invocation.name === 'stop' ? process.pid : undefined;
      return printed(command.succeeded(value, warnings), stopping);
    } catch (error) {
      if (error instanceof OwnerLeaving) throw error;
      return printed(command.failed(this.reported(error), warnings));
    }
  }

  private async invoke(
    request: Request,
    invocation: Invocation,
    warnings: string[],
    replyTo: ReplyChannel,
  ): Promise<unknown> {
    const { services, log, verbose } = this.host;
    const { cwd, namedHome, call } = request;
    const warn = (text: string): void => void warnings.push(text);
    if (replyTo.screen) await replyTo.screen(invocation, warn);
    const chosen: Partial<Invocation> = replyTo.screen ? {} : invocation;
    const named = chosen.actor ?? request.actor;
    const caller = {
      requestId: request.id,
      cwd,
      namedHome,
      run: request.run,
      zone: request.zone,
      program: request.caller,
      hungUp: replyTo.hungUp,
      progress: (text: string): void => replyTo.progress(text),
      board: chosen.board ?? request.board,
      isAtTerminal: 'terminal' in call && call.terminal.interactive,
      isNamed: named !== undefined,
      actor: async (): Promise<string> =>
        named === undefined
          ? this.defaultActors.of(cwd)
          : parseInput(name, named, () => 'the name to act as', 'Give --as a name.'),
      usualActor: (): Promise<string> => this.defaultActors.of(cwd),
      warn,
    };
    const start = performance.now();
    try {
      return await runVerb(services, caller, invocation.name, invocation.input);
    } finally {
      const ms = performance.now() - start;
      const { waits, answer } = specOf(invocation.name);
      if (verbose) log.line(`${invocation.name} took ${ms.toFixed(1)} ms`);
      else if (!waits && answer.kind !== 'stream') log.took(invocation.name, ms);
    }
  }

  /** Logs a bug, and makes the owner exit if its state cannot be used. */
  private reported(error: unknown): WorkflowError {
    if (error instanceof Displaced || isDamage(error)) this.host.giveUp(error);
    if (!(error instanceof WorkflowError)) this.host.log.failure('a call', error);
    return toWorkflowError(error);
  }
}
