// Classifies how a process ended, and counts a failure against its card or its worker.
import { readableOutput } from '../model/terminal-text.js';
import { excerpt, normalizeText, splitLines } from '../model/text.js';
import type { Ending } from './launcher.js';
import { type Attempt, type CardRecord, type WorkerRecord } from './records.js';
import type { Settings, Worker } from './settings.js';

const RATE_LIMITED = 75;
const QUICK_MS = 30_000;
const LAST_LINES = 6;
const CARDS_THAT_BLAME_THE_WORKER = 3;

/** How an attempt ended; one can also end before it has a process. */
export type AttemptEnd =
  | Ending
  /** A worker on a runner has exited, and its commits have not reached the owner. */
  | (Extract<Ending, { code: unknown }> & { readonly missingWork: string })
  | { readonly kind: 'refused'; readonly cause: string }
  /** A live agent did not take its order. */
  | { readonly kind: 'unacknowledged' }
  /** A live agent ended its order with no report. */
  | { readonly kind: 'abandoned'; readonly farewell: string }
  /** Another home's claim on the card was published first. */
  | { readonly kind: 'outbid' }
  /** The worktree is not at the commit that was approved. */
  | { readonly kind: 'moved' };

export interface Failure {
  readonly event: 'crashed' | 'timed_out' | 'spawn_failed' | 'protocol_violation' | 'rate_limited';
  readonly reason: string;
  readonly isQuick: boolean;
}

type Verdict =
  | ({ readonly kind: 'failed' } & Failure)
  | { readonly kind: 'succeeded'; readonly result: string }
  /** It never ran, so nothing counts as a failure. */
  | { readonly kind: 'released'; readonly reason: string }
  /** Running it again would not help, or might do the work twice. */
  | { readonly kind: 'stuck'; readonly event: string; readonly reason: string };

function asText(output: string): string {
  return normalizeText(readableOutput(output).toWellFormed());
}

function causeIn(output: string): string {
  const lines = splitLines(asText(output)).slice(-LAST_LINES);
  // Git and many others end with advice, a few lines below the cause.
  const line = (lines.findLast((each) => /^(?:fatal|error):/i.test(each)) ?? lines.at(-1))?.trim();
  return line ? `: ${excerpt(line, 200)}` : '';
}

function failure(event: Failure['event'], reason: string, isQuick: boolean = false): Verdict {
  return { kind: 'failed', event, reason, isQuick };
}

/** A `git fetch` in a worktree updates the same remote-tracking refs as the owner's own git does. */
export function lostRaceForRef(ending: AttemptEnd): boolean {
  return 'outputTail' in ending && /cannot lock ref 'refs\/remotes\//.test(ending.outputTail);
}

/** For an attempt whose run is still open. `worker` is undefined for a landing. */
export function verdictOn(ending: AttemptEnd, who: string, worker: Worker | undefined): Verdict {
  if (ending.kind === 'never_started' || ending.kind === 'outbid' || ending.kind === 'moved') {
    return { kind: 'released', reason: `${who} was not started` };
  }
  if (ending.kind === 'unacknowledged')
    return { kind: 'released', reason: `${who} did not acknowledge its order` };
  if (ending.kind === 'abandoned')
    return failure('crashed', `${who} ended its order with no report: ${ending.farewell}`);
  if (ending.kind === 'unknown') {
    const reason = `how ${who} ended is unknown, so look at its workspace before it runs again`;
    return { kind: 'stuck', event: 'unknown', reason };
  }
  if ('cause' in ending) {
    const { kind, cause } = ending;
    if (kind === 'refused') return { kind: 'stuck', event: 'spawn_failed', reason: cause };
    return failure('spawn_failed', `${who} could not be started: ${cause}`, true);
  }
  const { kind, code, signal, outputTail, awakeMs } = ending;
  if (kind === 'stopped') return failure('crashed', `${who} was stopped by a signal`);
  if (kind === 'cut_off')
    return failure('crashed', `${who} was killed, since its runner lost contact with the engine`);
  if (kind === 'timed_out') return failure('timed_out', `${who} ran past its timeout`);
  if (kind === 'stalled')
    return failure('timed_out', `${who} stalled, with no output or heartbeat`);
  // A retry on another runner could finish the card without those commits.
  if ('missingWork' in ending)
    return { kind: 'stuck', event: 'unknown', reason: `${who} exited, but ${ending.missingWork}` };
  if (code === 0 && worker?.on_success !== 'fail') {
    return { kind: 'succeeded', result: asText(ending.stdoutTail) };
  }
  const words = causeIn(outputTail);
  if (code === RATE_LIMITED || worker?.rate_limit_pattern?.test(outputTail)) {
    return failure('rate_limited', `${who} is rate limited${words}`);
  }
  const isQuick = awakeMs < QUICK_MS;
  if (code === 0) {
    const reason = `${who} exited 0 without reporting (for a plain job, set \`on_success: complete\`)`;
    return failure('protocol_violation', reason, isQuick);
  }
  const how = code === null ? `was killed by ${signal}` : `exited ${code}`;
  return failure('crashed', `${who} ${how}${words}`, isQuick);
}

interface Blame {
  readonly card: CardRecord;
  readonly worker: WorkerRecord;
  /** The other cards, as `board id`, whose last failure now counts as the worker's. */
  readonly excusedCards: readonly string[];
  readonly givesUp: boolean;
}

export function isFailingEverywhere({ quickFailures }: WorkerRecord): boolean {
  return quickFailures.length >= CARDS_THAT_BLAME_THE_WORKER;
}

/** Blames the card, unless the worker is rate limited or fails quickly on every card. */
export function assignBlame(
  { event, reason, isQuick }: Failure,
  { attempt, card, worker }: { attempt: Attempt; card: CardRecord; worker: WorkerRecord },
  { settings, now, chance }: { settings: Settings; now: number; chance: number },
): Blame {
  const own = `${attempt.board} ${attempt.card}`;
  const earlier = worker.quickFailures;
  const wasFailing = isFailingEverywhere(worker);
  const quickFailures = isQuick && !wasFailing ? [...new Set([...earlier, own])] : earlier;
  const isFailing = isQuick && quickFailures.length >= CARDS_THAT_BLAME_THE_WORKER;
  // A run that started before the backoff neither extends nor ends it.
  const predatesBackoff = worker.backoff !== null && attempt.startedAt <= worker.backoff.from;
  if (event !== 'rate_limited' && !isFailing) {
    const failures = card.failures + 1;
    return {
      card: { ...card, failures, wait: { from: now, count: failures, chance } },
      worker: {
        quickFailures: isQuick ? quickFailures : [],
        backoff: predatesBackoff ? worker.backoff : null,
      },
      excusedCards: [],
      givesUp: failures >= settings.failure_limit,
    };
  }
  const count = (worker.backoff?.count ?? 0) + 1;
  const cause = isFailing ? `it fails at once on every card (${reason})` : reason;
  const backoff = predatesBackoff ? worker.backoff : { from: now, count, chance, cause };
  return {
    card: { ...card, excused: card.excused + Number(isFailing) },
    worker: { quickFailures, backoff },
    excusedCards: isFailing && !wasFailing ? earlier : [],
    givesUp: false,
  };
}
