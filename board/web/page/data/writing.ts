// Writes to the board, and the toasts that report their results.
import type { Results, VerbInput } from '../../../contract/verbs.js';
import type { ErrorJson } from '../../../model/errors.js';
import { CallError, type ServedVerb } from '../../wire.js';
import { call, toCallError } from './api.js';
import { openCard, reload } from './loading.js';
import { type Refusal, explained, reworded, withTitles } from './refusals.js';
import { type Action, type Toast, current, update } from './state.js';

const MOST_TOASTS = 3;
const TOAST_MS = 12_000;
/** The refusals that `goto --force` overrides. */
const FORCIBLE: readonly CallError['code'][] = [
  'not_ready',
  'unfinished',
  'already_claimed',
  'lane_full',
];

export function dismiss(toast: Toast): void {
  update({ toasts: current().toasts.filter((other) => other !== toast) });
}

export function showToast(toast: Toast): void {
  const others = current().toasts.filter(({ message }) => message !== toast.message);
  update({ toasts: [...others, toast].slice(-MOST_TOASTS) });
  setTimeout(() => dismiss(toast), TOAST_MS);
}

/** The button for a refusal, if there is something to do about it. */
export function actionFor({ remedy }: Refusal): Action | undefined {
  if (!remedy) return undefined;
  const { outcome: message } = remedy;
  const confirm = (): unknown => message !== undefined && showToast({ message, isError: false });
  const run = (): void =>
    'opens' in remedy
      ? openCard(remedy.opens)
      : void write(remedy.verb, remedy.input).then(confirm, showError);
  return { label: remedy.label, run };
}

export function showError(error: unknown, action?: Action): void {
  const refusal = reworded(toCallError(error));
  const { message, hint } = refusal;
  showToast({ message, hint, isError: true, remedy: actionFor(refusal), action });
}

/** A verb for several cards answers with each one's refusal. For one card, that is a failure. */
function requireMade(answer: unknown): void {
  const [only, another] = Array.isArray(answer) ? (answer as { error?: ErrorJson }[]) : [];
  if (!only?.error || another) return;
  throw CallError.from(only.error);
}

/**
 * Calls a verb, and reloads the page's data before resolving. It rejects with a `Refusal`, which is
 * in the page's words. With a `key`, sending the same input again makes no second write.
 */
export async function write<Name extends ServedVerb>(
  verb: Name,
  input: VerbInput<Name>,
  key?: string,
): Promise<Results[Name]> {
  const { board } = current().route;
  let warnings: string[] = [];
  let reloaded: Promise<void> | undefined;
  try {
    const answer = await call(verb, input, {
      board,
      key,
      onWarnings: (lines) => (warnings = lines),
    });
    requireMade(answer);
    return answer;
  } catch (error) {
    reloaded = reload();
    throw await explained(toCallError(error), input);
  } finally {
    await (reloaded ?? reload());
    for (const line of warnings) {
      if (!current().warnings.includes(line))
        showToast({ message: withTitles(line), isError: false });
    }
  }
}

/** Runs `move` unforced. If forcing would override its refusal, the toast offers that. */
export async function tryMove(move: (force: boolean) => Promise<void>): Promise<void> {
  try {
    await move(false);
  } catch (error) {
    if (!(error instanceof CallError && FORCIBLE.includes(error.code))) return showError(error);
    const action = { label: 'Move anyway', run: (): void => void move(true).catch(showError) };
    showError(error, action);
  }
}

/** Call right after a write to the card `id`. The toast's Undo takes back that write, and no later one. */
export async function offerUndo(message: string, id: string): Promise<void> {
  const { write: number } = await call('undo', { card: id, dry_run: true }, current().route);
  const run = (): void => void write('undo', { write: number }).catch(showError);
  showToast({ message, isError: false, action: { label: 'Undo', run } });
}
