import type { Card, Family } from '../../model/card.js';
import type { Tables } from './database.js';
import { type Oddity, type StoredCard, readCard } from './read-card.js';
import { fetchAll, parseRows } from './rows.js';

export interface Loaded {
  /** In board order. */
  readonly families: readonly Family[];
  /** By card id; those of rows that are no card are under the empty text. */
  readonly oddities: Map<string, readonly Oddity[]>;
  /** The age of the last family. */
  readonly lastAge: number;
}

/** Reads the whole board. SQLite does not say what changed, so unchanged rows are known by text. */
export class Loader {
  private known = new Map<string, StoredCard | Oddity>();

  load(tables: Tables): Loaded {
    const known = new Map<string, StoredCard | Oddity>();
    for (const text of fetchAll(tables)) {
      known.set(text, this.known.get(text) ?? readCard(parseRows(text)));
    }
    this.known = known;
    return assemble(known.values());
  }
}

function assemble(rows: Iterable<StoredCard | Oddity>): Loaded {
  const oddities = new Map<string, Oddity[]>();
  const note = (id: string, oddity: Oddity): void => {
    if (!oddities.get(id)?.push(oddity)) oddities.set(id, [oddity]);
  };
  const byId = new Map<string, StoredCard>();
  for (const row of rows) {
    if (!('card' in row)) note('', row);
    else if (byId.has(row.card.id)) {
      const message = `row ${row.seq} of tasks repeats the id ${row.card.id}; change or remove it`;
      note('', { code: 'duplicate_id', severity: 'error', message });
    } else {
      byId.set(row.card.id, row);
      for (const oddity of row.oddities) note(row.card.id, oddity);
    }
  }

  const families = new Map<string, [Card, ...Card[]]>();
  const subtasks: StoredCard[] = [];
  let lastAge = -Infinity;
  for (const row of [...byId.values()].sort((a, b) => a.age - b.age || a.seq - b.seq)) {
    const { card } = row;
    if (card.subtaskOf === null) families.set(card.id, [card]);
    else if (byId.get(card.subtaskOf)?.card.subtaskOf === null) {
      subtasks.push(row);
      continue;
    } else {
      const message = `${card.id} was a subtask of ${card.subtaskOf}, which is gone; it now stands alone`;
      note(card.id, { code: 'orphaned_subtask', severity: 'warning', message });
      families.set(card.id, [{ ...card, subtaskOf: null, key: null }]);
    }
    lastAge = row.age;
  }
  subtasks.sort((a, b) => (a.details?.position ?? 0) - (b.details?.position ?? 0));
  for (const { card } of subtasks) families.get(card.subtaskOf ?? '')?.push(card);
  return { families: [...families.values()], oddities, lastAge };
}
