// How much editing it takes to get a save from a version of its file, going by the text alone. A
// text is taken as a bag of features, so the distance can follow a chain of deltas without a diff.
import { CONTEXT_LENGTH, type Delta, filledLines } from './delta.js';

/** What a feature costs if only the save has it, and if only the version has it. */
interface Cost {
  readonly typed: number;
  readonly deleted: number;
  readonly isWord?: boolean;
}

export interface Measure {
  readonly total: number;
  /** The part of the total that is for what the save has and the version lacks. */
  readonly typed: number;
  readonly wordsTyped: number;
  readonly wordsDeleted: number;
}

/** For each byte of a word, and again for the word after its neighbour. Deleting is the easier. */
const WORD: Cost = { typed: 0.5, deleted: 0.25, isWord: true };
/** Ticking a box or changing a bullet types no word. */
const SIGN: Cost = { ...WORD, isWord: false };
const MARKUP = /^(?:\[.\]|[-*+[\]])$/;
const PAIR: Cost = { typed: 0.5, deleted: 0.125 };
/** Two lines that follow each other. Only these show a move, and which card a line belongs to. */
const SEAM: Cost = { typed: 16, deleted: 2 };
/**
 * The id of a card or the time of a comment. Nobody types one by chance, so the editor saw it. And
 * a new card in the place of one is more likely than a card that was typed over.
 */
const MARK: Cost = { typed: 1000, deleted: 32 };
export const CERTAIN: number = MARK.typed;

const MARKED_LINE = /^([-*+#"]).*?(t[_-][0-9a-f]{6,}|\d\d:\d\d:\d\d\S* ?\S*)/;
/**
 * A character of three or more UTF-8 bytes is a word, since some scripts have no spaces. So is a
 * quote, which in JSON would otherwise be part of a text's first and last word.
 */
const WORDS = /[\xe0-\xf4][\x80-\xbf]*|"|[^ "\xe0-\xf4]+/g;
const LINE_END_IN_JSON = '\\n';

interface Feature extends Cost {
  /** How many more of it the save has than the version. */
  surplus: number;
}

/** For each line, how many more of it there are after the delta. */
function lineCounts(delta: Delta): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { removed, added } of delta) {
    for (const line of filledLines(removed)) counts.set(line, (counts.get(line) ?? 0) - 1);
    for (const line of filledLines(added)) counts.set(line, (counts.get(line) ?? 0) + 1);
  }
  return counts;
}

/** The distance from one version to a save. It starts at the newest version, and can be moved. */
export class Distance {
  private readonly sums = { total: 0, typed: 0, wordsTyped: 0, wordsDeleted: 0 };
  private readonly features = new Map<string, Feature>();

  constructor(toSave: Delta) {
    this.count(toSave, 1);
    // Only a later mark is evidence. One that the newest version lacks may have been pasted back.
    for (const [key, { typed, surplus }] of this.features) {
      if (!key.startsWith('m') || surplus <= 0) continue;
      this.sums.total -= typed * surplus;
      this.sums.typed -= typed * surplus;
      this.features.set(key, { typed: 0, deleted: MARK.deleted, surplus });
    }
  }

  measure(): Measure {
    return { ...this.sums };
  }

  /** Moves to the version that this delta was made from. */
  back(delta: Delta): void {
    this.count(delta, 1);
  }

  /** Moves to the version that this delta leads to. */
  forward(delta: Delta): void {
    this.count(delta, -1);
  }

  private count(delta: Delta, sign: number): void {
    for (const [line, more] of lineCounts(delta)) if (more !== 0) this.countLine(line, sign * more);
    for (const { above, removed, added, below } of delta) {
      this.countSeams([above, ...filledLines(removed), below], -sign);
      this.countSeams([above, ...filledLines(added), below], sign);
    }
  }

  private countLine(line: string, by: number): void {
    const mark = MARKED_LINE.exec(line);
    if (mark) this.add(`m${mark[1]}${mark[2]}`, MARK, 1, by);
    let previous = '';
    for (const word of line.replaceAll(LINE_END_IN_JSON, ' ').match(WORDS) ?? []) {
      this.add(`w${word}`, MARKUP.test(word) ? SIGN : WORD, word.length, by);
      this.add(`p${previous} ${word}`, PAIR, word.length, by);
      previous = word;
    }
  }

  private countSeams(lines: readonly string[], by: number): void {
    for (let at = 1; at < lines.length; at += 1) {
      const [upper, lower] = [lines[at - 1] ?? '', lines[at] ?? ''];
      this.add(`s${upper.slice(-CONTEXT_LENGTH)}\n${lower.slice(0, CONTEXT_LENGTH)}`, SEAM, 1, by);
    }
  }

  private add(key: string, cost: Cost, size: number, by: number): void {
    let feature = this.features.get(key);
    if (!feature) {
      feature = {
        typed: cost.typed * size,
        deleted: cost.deleted * size,
        isWord: cost.isWord,
        surplus: 0,
      };
      this.features.set(key, feature);
    }
    const [was, is] = [feature.surplus, (feature.surplus += by)];
    const typed = Math.max(is, 0) - Math.max(was, 0);
    const deleted = Math.max(-is, 0) - Math.max(-was, 0);
    const { sums } = this;
    sums.typed += feature.typed * typed;
    sums.total += feature.typed * typed + feature.deleted * deleted;
    if (!feature.isWord) return;
    sums.wordsTyped += typed;
    sums.wordsDeleted += deleted;
  }
}
