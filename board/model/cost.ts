// Amounts are kept as whole millionths, so that every clone adds them up to the same total.
import type { Instant } from './card.js';
import type { Reading } from './dates.js';
import { excerpt } from './text.js';

const MILLION = 1_000_000;

export interface Cost {
  readonly card: string;
  /** Null for what was spent on the card outside a run. */
  readonly run: number | null;
  readonly worker: string;
  readonly at: Instant;
  readonly millionths: number;
  readonly tokens: number;
}

/** The limits of `dispatch.yaml`. */
export interface Budget {
  readonly perCard: number | null;
  readonly perDay: number | null;
}

export function toMillionths(amount: number): number {
  return Math.round(amount * MILLION);
}

export function toAmount(millionths: number): number {
  return millionths / MILLION;
}

export function readAmount(given: string): Reading<number> {
  const [, digits] = /^\$?((?:\d+(?:\.\d*)?|\.\d+)(?:e-\d+)?)$/i.exec(given.trim()) ?? [];
  if (digits === undefined) return { problem: `"${excerpt(given)}" is not an amount like 0.42` };
  const value = Number(digits);
  return value <= MILLION ? { value } : { problem: `${excerpt(given)} is more than 1,000,000` };
}

/** Two decimals, or more for an amount that would otherwise look like nothing. */
export function amountText(amount: number): string {
  return amount > 0 && amount < 0.01 ? String(Number(amount.toFixed(6))) : amount.toFixed(2);
}
