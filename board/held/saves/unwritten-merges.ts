// The versions that merges made and their file has never held. No editor can have seen one, so none
// is the base of a save. A merge is kept before it is written, so this has to outlast a crash too.
import type { Effect, LocalState } from '../../state/local-state.js';
import { RecordSet } from '../../state/records.js';

/** For each file. A merge stays unwritten for good if another save is merged into it first. */
const MOST_KEPT = 32;

export class UnwrittenMerges {
  private readonly records: RecordSet<readonly number[]>;

  constructor(board: string, state: LocalState) {
    this.records = new RecordSet(state, `unwritten-merges ${board}`);
  }

  of(name: string): readonly number[] {
    return this.records.get(name) ?? [];
  }

  add(name: string, version: number): Effect {
    return this.records.put(name, [...this.of(name), version].slice(-MOST_KEPT));
  }

  remove(name: string, version: number | undefined): Effect[] {
    const all = this.of(name);
    const rest = all.filter((each) => each !== version);
    return rest.length < all.length ? [this.records.put(name, rest.length > 0 ? rest : null)] : [];
  }
}
