// Lists the open issues that have had cards, outside local state: a deleted card leaves no other trace.
import { existsSync, readFileSync } from 'node:fs';
import * as z from 'zod';
import { saveFile } from '../../backings/durable.js';
import { readJson } from '../../backings/json-text.js';
import type { Home } from '../../home/paths.js';
import type { Card } from '../../model/card.js';
import { WorkflowError } from '../../model/errors.js';
import { NO_CONTENT } from './content.js';
import { NO_FACTS } from './facts.js';
import type { IssueRecords, Tracked } from './records.js';

const FORMAT = 1;
const STORED = z.object({
  format: z.literal(FORMAT),
  repository: z.string(),
  boards: z.record(z.string(), z.array(z.int().positive())),
});

/** As the issue stood when it was listed. The next refresh reads it again. */
function withLostCard(board: string): Tracked {
  const states = { isIssueOpen: true, isCardOpen: true, hold: null };
  const link = { board, id: '', given: NO_CONTENT, ...states };
  return { facts: { ...NO_FACTS, isWanted: true }, link };
}

export class Ledger {
  private readonly path: string;
  private saved: string | undefined;

  constructor(
    home: Home,
    private readonly records: IssueRecords,
  ) {
    this.path = home.issueLedger;
  }

  /** After local state is lost, it tells the records of the issues whose cards have gone. */
  recover(cards: ReadonlyMap<number, Card>): void {
    const { records } = this;
    if (records.cursor) return;
    for (const [board, numbers] of Object.entries(this.read())) {
      const gone = numbers.filter((number) => !cards.has(number) && !records.all.has(number));
      records.remember(new Map(gone.map((number) => [number, withLostCard(board)])));
    }
  }

  /** A deletion that is noted on its issue needs no entry. */
  save(): void {
    const { all, repository } = this.records;
    const boards = new Map<string, number[]>();
    for (const [number, { facts, link }] of [...all].toSorted(([a], [b]) => a - b)) {
      if (!link || link.isDeletionNoted || facts.state !== 'open') continue;
      const numbers = boards.get(link.board) ?? [];
      numbers.push(number);
      boards.set(link.board, numbers);
    }
    const text = JSON.stringify({ format: FORMAT, repository, boards: Object.fromEntries(boards) });
    if (text !== this.saved) saveFile(this.path, `${text}\n`, 0o600);
    this.saved = text;
  }

  private read(): Record<string, number[]> {
    if (!existsSync(this.path)) return {};
    const json = readJson(readFileSync(this.path));
    const { data } = STORED.safeParse('value' in json ? json.value : null);
    if (data) return data.repository === this.records.repository ? data.boards : {};
    const message = `${this.path} is damaged, or from a later release`;
    throw new WorkflowError('config_invalid', message, 'Delete it; deleted cards may come back.');
  }
}
