import { hash } from 'node:crypto';

/** `SEED` in the environment picks another run. */
export const SEED = Number(process.env.SEED ?? 1);

/** Choices that a seed decides, and words that occur nowhere else. */
export class Chance {
  private draws = 0;
  private words = 0;

  constructor(private readonly seed: string) {}

  below(limit: number): number {
    return Number.parseInt(this.hex(), 16) % limit;
  }

  of<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }

  hex(): string {
    return hash('sha1', `${this.seed} ${(this.draws += 1)}`).slice(0, 8);
  }

  word(): string {
    return `w${(this.words += 1)}x`;
  }
}

export function markedWords(text: string): Set<string> {
  return new Set(text.match(/\bw\d+x\b/g));
}
