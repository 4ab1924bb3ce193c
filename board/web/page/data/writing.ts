// Changes to the board, and telling how they went.
import type { Results } from '../../../contract/results.js';
import type { VerbInput } from '../../../contract/verbs.js';
import { excerpt } from '../../../model/text.js';
import type { ServedVerb } from '../../wire.js';
import { CallError, call } from './api.js';
import { reload } from './loading.js';
import { type Move, type Toast, current, titleOf, update } from './state.js';

const MOST_TOASTS = 3;
const TOAST_MS = 12_000;
/** The refusals that `goto --force` overrides. */
const FORCIBLE: readonly CallError['code'][] = ['not_ready', 'unfinished', 'already_claimed'];

export function dismiss(toast: Toast): void {
  update({ toasts: current().toasts.filter((other) => other !== toast) });
}

export function tell(toast: Toast): void {
  const others = current().toasts.filter(({ message }) => message !== toast.message);
  update({ toasts: [...others, toast].slice(-MOST_TOASTS) });
  setTimeout(() => dismiss(toast), TOAST_MS);
}

/** On a board, people know cards by their titles. */
function withTitles(message: string): string {
  return message.replaceAll(/\bt_[\da-f]+\b/g, (id) => {
    const title = titleOf(id);
    return title === undefined ? id : `“${excerpt(title)}”`;
  });
}

export function tellError(error: unknown): void {
  const { code, message, hint } = CallError.of(error);
  const next = code === 'revision_mismatch' ? 'Look at it as it is now, and try again.' : hint;
  tell({ message: withTitles(message), hint: next, isError: true });
}

/** Settles once the page shows what came of it. */
export async function write<Name extends ServedVerb>(
  verb: Name,
  input: VerbInput<Name>,
): Promise<Results[Name]> {
  const { board } = current().place;
  let warnings: string[] = [];
  try {
    return await call(verb, input, { board, onWarnings: (lines) => (warnings = lines) });
  } finally {
    await reload();
    for (const message of warnings) {
      if (!current().warnings.includes(message)) tell({ message, isError: false });
    }
  }
}

/** The card is shown in its new lane at once, and goes back if the move is refused. */
export async function moveCard(move: Move, force: boolean = false): Promise<void> {
  const { tile, to } = move;
  update({ moves: [...current().moves, move] });
  try {
    await write('goto', { id: tile.id, status: to, force, if_revision: tile.revision });
    update({ announcement: `Moved ${tile.title} to ${to}.` });
  } catch (error) {
    tellOfRefusedMove(error, force ? null : () => moveCard(move, true));
  } finally {
    update({ moves: current().moves.filter((other) => other !== move) });
  }
}

export function tellOfRefusedMove(error: unknown, force: (() => Promise<void>) | null): void {
  const { code, message } = CallError.of(error);
  if (!force || !FORCIBLE.includes(code)) return tellError(error);
  const action = { label: 'Move anyway', run: (): void => void force() };
  tell({ message: withTitles(message), isError: true, action });
}
