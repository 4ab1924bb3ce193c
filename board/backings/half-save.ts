// An editor's save can leave a file missing or empty for a moment. That is not believed at once.
import { QUIET_MS } from './backing.js';

export class HalfSave {
  private since: number | null = null;

  /** Call it at each look at the file. The time runs from the first of the looks in a row that say so. */
  note(looksHalfSaved: boolean): void {
    this.since = looksHalfSaved ? (this.since ?? performance.now()) : null;
  }

  /** Milliseconds for which the save may still be under way. */
  leftMs(): number {
    return this.since === null ? 0 : Math.max(0, this.since + QUIET_MS - performance.now());
  }
}
