// Approving work and sending it back, from the review or from a row of "Needs you".
import type { VerbInput } from '../../../contract/verbs.js';
import { excerpt } from '../../../model/text.js';
import { quoted } from '../data/refusals.js';
import { current } from '../data/state.js';
import { showToast, write } from '../data/writing.js';

export interface LineComment {
  readonly commit: string;
  readonly path: string;
  /** The line's number in the new file or, if it was removed, in the old one. */
  readonly line: number;
  readonly isRemoved: boolean;
  readonly quote: string;
  readonly text: string;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

export function placeOf({ path, line, isRemoved }: Omit<LineComment, 'text'>): string {
  return `${path}:${line}${isRemoved ? ' (removed)' : ''}`;
}

export async function approve(title: string, input: VerbInput<'complete'>): Promise<void> {
  const earlier = current().toasts;
  const [result] = await write('complete', input);
  const hasWarned = current().toasts.some((toast) => !earlier.includes(toast));
  // That warning says that it is approved, and what it still waits for.
  if (hasWarned && result && 'card' in result && result.card.landing) return;
  showToast({ message: `Approved ${quoted(title)}`, isError: false });
}

function itemOf(comment: LineComment): string {
  const { commit, quote, text } = comment;
  const code = quote.trim() === '' ? [] : [`> ${excerpt(quote.trim(), 200)}`, ''];
  const lines = [`- ${placeOf(comment)} at ${shortCommit(commit)}`, ...code, text.trim()];
  return lines.join('\n').replaceAll(/\n(?=.)/g, '\n  ');
}

/** A review's words are one comment on the card, which the next brief has. */
export function reviewText(reason: string, comments: readonly LineComment[]): string {
  const lead = reason.trim() || (comments.length > 0 ? 'See these lines.' : '');
  return [lead, ...comments.map(itemOf)].join('\n\n');
}

export async function sendBack(title: string, input: VerbInput<'request-changes'>): Promise<void> {
  await write('request-changes', input);
  showToast({ message: `Sent ${quoted(title)} back`, isError: false });
}
