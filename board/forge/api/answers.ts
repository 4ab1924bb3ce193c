// What an answer's status and headers mean.
import * as z from 'zod';
import { excerpt } from '../../model/text.js';
import { ForgeError, type RateLimit } from '../forge.js';

export interface Answer {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | number | undefined>>;
  readonly data: unknown;
}

const MINUTE_MS = 60_000;
/** GitHub's longest window is an hour, so a longer wait is a mistake. */
const LONGEST_WAIT_MS = 65 * MINUTE_MS;

const COMPLAINT = z.object({
  message: z.string(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string() })])).catch([]),
});

/** NaN if it is absent. */
export function numberIn({ headers }: Answer, name: string): number {
  return Number(headers[name] ?? NaN);
}

export function forgeTimeOf({ headers }: Answer): number {
  return Date.parse(String(headers.date)) || Date.now();
}

/** `resetsAt` is put by our clock, which may differ from the forge's. */
export function rateLimitOf(answer: Answer, now: number): RateLimit | null {
  const remaining = numberIn(answer, 'x-ratelimit-remaining');
  const leftMs = numberIn(answer, 'x-ratelimit-reset') * 1000 - forgeTimeOf(answer);
  if (!Number.isFinite(remaining)) return null;
  const limit = numberIn(answer, 'x-ratelimit-limit') || remaining;
  return { limit, remaining, resetsAt: now + bounded(Number.isNaN(leftMs) ? MINUTE_MS : leftMs) };
}

function bounded(waitMs: number): number {
  return Math.min(Math.max(waitMs, 1000), LONGEST_WAIT_MS);
}

/** When the next request may go, if the answer asks for a wait. `earlier` counts such answers in a row. */
export function limitedUntil(answer: Answer, now: number, earlier: number): number | null {
  const { status, headers } = answer;
  const retryMs =
    numberIn(answer, 'retry-after') * 1000 ||
    Date.parse(String(headers['retry-after'])) - forgeTimeOf(answer);
  if ([403, 429, 503].includes(status) && !Number.isNaN(retryMs)) return now + bounded(retryMs);
  const limit = rateLimitOf(answer, now);
  if (limit?.remaining === 0) return limit.resetsAt;
  const isLimit = status === 429 || (status === 403 && /rate limit/i.test(complaintOf(answer)));
  return isLimit ? now + bounded(MINUTE_MS * 2 ** earlier) : null;
}

/** The forge's words as one line that is safe to show. */
export function safeLine(text: string): string {
  return excerpt(
    text
      .slice(0, 2000)
      .replaceAll(/[\p{Cc}\p{Cf}]/gu, ' ')
      .trim(),
    200,
  );
}

function complaintOf({ data }: Answer): string {
  const { message = '', errors = [] } = COMPLAINT.safeParse(data).data ?? {};
  const details = errors.map((error) => (typeof error === 'string' ? error : error.message));
  return safeLine([message, ...details].join('; '));
}

/** The error for an answer that is no success, no redirect and no rate limit. */
export function failureOf(answer: Answer, request: string): ForgeError {
  const { status } = answer;
  const complaint = complaintOf(answer);
  const said = `${request} gave ${status}${complaint && `: ${complaint}`}`;
  if (status === 401)
    return new ForgeError({ kind: 'bad_token' }, `the token is rejected: ${said}`);
  if (status === 404 || status === 410) return new ForgeError({ kind: 'gone' }, said);
  const isRefusal = status >= 400 && status < 500 && status !== 408;
  return new ForgeError(isRefusal ? { kind: 'refused', status } : { kind: 'down' }, said);
}
