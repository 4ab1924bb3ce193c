// The command line's side of a call: sends the arguments to the owner and prints the answer.
import { closeSync } from 'node:fs';
import { type Output, errorLine, failure } from '../contract/printing.js';
import type { CommandRequest, Installation } from '../contract/protocol.js';
import { VERB_SUMMARY } from '../contract/verb-summary.js';
import {
  flagValue,
  hasFlag,
  isGuessedRight,
  makesHome,
  runsInCaller,
  splitWords,
} from '../contract/words.js';
import { Home, findHome } from '../home/paths.js';
import {
  EXIT_CODES,
  WorkflowError,
  messageOf,
  systemCode,
  toWorkflowError,
} from '../model/errors.js';
import { describeWriteError, takeHandOver } from './hand-over.js';
import { requireSupportedPlatform } from './installation.js';
import { type Answered, EFFECT_UNKNOWN, OwnerLink, callerIn } from './link.js';
import { page } from './pager.js';
import { ProgressLine, describeTerminal, readInput, writeFully } from './stdio.js';

/** A failure here has nowhere to be reported, and the exit code must still be the call's. */
function printErrors(text: string): void {
  try {
    writeFully(2, text);
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
  }
}

function reportUnprinted(cause: string, { code, stderr }: Omit<Output, 'stdout'>): number {
  const message = `the answer could not be printed: ${cause}`;
  const hint = code === 0 ? 'The call itself took effect.' : 'The call failed as well.';
  printErrors(stderr + errorLine({ code: 'disk_failed', message, hint }));
  return EXIT_CODES.disk_failed;
}

/** Returns the exit code, and whether standard output still has a reader. */
function print(output: Omit<Output, 'stdout'> & { stdout: string | Buffer }): [number, boolean] {
  let isRead: boolean;
  try {
    isRead = (output.usesPager && page(output.stdout)) || writeFully(1, output.stdout);
  } catch (error) {
    return [reportUnprinted(messageOf(error), output), false];
  }
  printErrors(output.stderr);
  return [output.code, isRead];
}

/** As `send`, but if the terminal is resized meanwhile, it asks at once for a fresh drawing. */
async function sendUntilResized(link: OwnerLink, request: CommandRequest): Promise<Answered> {
  const { stdout, env } = process;
  const sized = (resume: string | undefined): CommandRequest => ({
    ...request,
    call: { ...request.call, terminal: describeTerminal(env), resume },
  });
  const answered = await new Promise<Answered | null>((resolve, reject) => {
    stdout.once('resize', () => resolve(null));
    link.send(sized(request.call.resume)).then(resolve, reject);
  }).finally(() => stdout.removeAllListeners('resize'));
  return answered ?? sendUntilResized(link, sized(undefined));
}

function withProgress<T>(link: OwnerLink, answered: Promise<T> | T): Promise<T> {
  const progress = new ProgressLine();
  link.onProgress = (text): void => progress.show(text);
  return Promise.resolve(answered).finally(() => progress.clear());
}

/** Prints the answer, and asks again while the owner wants standard input or a stream goes on. */
async function printAnswers(
  link: OwnerLink,
  request: CommandRequest,
  first: Promise<Answered> | Answered,
): Promise<number> {
  let { call } = request;
  for (let next = first; ;) {
    const { answer, payload } = await withProgress(link, next);
    if (answer.type === 'need_stdin') {
      call = { ...call, stdin: readInput(answer.upTo).toString('base64') };
      next = link.send({ ...request, call });
      continue;
    }
    if (answer.type === 'error') throw WorkflowError.fromJSON(answer.error);
    if (answer.type !== 'printed') throw new Error(`the owner answered with ${answer.type}`);
    if (answer.stopping !== undefined) await link.awaitExit(answer.stopping);
    const [code, isRead] = print({ ...answer, stdout: payload });
    if (answer.resume === undefined || !isRead) return code;
    call = { ...call, resume: answer.resume };
    const redraws =
      call.terminal.rows !== undefined && VERB_SUMMARY.redrawn.includes(splitWords(call.argv).verb);
    const nextPart = { ...request, id: undefined, call };
    next = redraws ? sendUntilResized(link, nextPart) : link.send(nextPart);
  }
}

function currentFolder(): string {
  try {
    return process.cwd();
  } catch (error) {
    const code = systemCode(error);
    if (code !== 'ENOENT' && code !== 'ERANGE') throw error;
    const fault = code === 'ENOENT' ? 'has been deleted' : 'has too long a path';
    throw new WorkflowError('usage', `the current folder ${fault}`, 'Change to another.');
  }
}

async function run(argv: readonly string[], installation: Installation): Promise<number> {
  const words = splitWords(argv);
  const { env } = process;
  const handed = takeHandOver(env);
  requireSupportedPlatform(handed?.mayHaveRun ? `, ${EFFECT_UNKNOWN}` : '');
  if (handed?.printErrno)
    return reportUnprinted(describeWriteError(handed.printErrno), { ...handed, stderr: '' });
  // A call that is under way keeps its folder and home. It may itself have removed that folder.
  const sent = handed?.id && isGuessedRight(words, handed) ? handed : undefined;
  const cwd = sent?.cwd ?? currentFolder();
  const root = flagValue(words, 'root');
  const found = sent
    ? { path: sent.home, isNamed: sent.isNamed }
    : findHome({ root, cwd, env }, makesHome(words) ? 'init' : 'use');
  let link = new OwnerLink(new Home(found.path), installation);
  const request: CommandRequest = {
    ...callerIn({ cwd, env }, found, link.home),
    id: handed?.id,
    caller: handed && 'native',
    call: { argv, terminal: describeTerminal(env) },
  };
  if (handed?.id && handed.socket) {
    if (sent) {
      const answered = await withProgress(link, link.takeOver(handed.socket, handed.id));
      if (answered) return printAnswers(link, request, answered);
    } else closeSync(handed.socket);
  }
  const isLocal = runsInCaller(words) || !link.home.isInUse();
  const startsNoOwner = VERB_SUMMARY.startNoOwner.includes(words.verb);
  const answered = startsNoOwner && !isLocal ? await link.ask(request) : null;
  if (answered) return printAnswers(link, request, answered);
  if (isLocal || startsNoOwner) {
    const output = await link.answerLocally(request);
    if (output) return print(output)[0];
    // The home has just been made, so only now does it have a real path.
    link = new OwnerLink(new Home(found.path), installation);
  }
  return printAnswers(link, request, link.send(request));
}

/** Returns the exit code. */
export async function runThinClient(
  argv: readonly string[],
  installation: Installation,
): Promise<number> {
  return run(argv, installation).catch((error: unknown) => {
    const asJson = hasFlag(splitWords(argv), 'json');
    return print(failure(toWorkflowError(error).toJSON(), asJson))[0];
  });
}
