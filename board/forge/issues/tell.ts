// Tells the forge what has become of cards: it closes and reopens issues, and notes deleted cards.
import type { Card } from '../../model/card.js';
import { isLive } from '../../model/offer.js';
import { failedAs } from '../forge.js';
import type { Session } from '../part.js';
import { follows } from './linked-cards.js';
import { closingNote, deletionNote } from './posts.js';
import type { IssueRecords, Link, Tracked } from './records.js';
import type { Boards } from './store.js';

/** When more cards than this go at once, it is the board's file that has gone. */
const MOST_DELETIONS = 10;

export class Teller {
  /** What the forge has refused, by issue. It is tried again at the next poll. */
  readonly refused: Map<number, string> = new Map();
  private missing: ReadonlySet<number> = new Set();

  constructor(
    private readonly session: Session,
    private readonly label: string,
    private readonly records: IssueRecords,
  ) {}

  /** Only for issues that were read just now, so that a crash after a call repeats nothing. */
  async tellStates(fresh: Iterable<number>, cards: ReadonlyMap<number, Card>): Promise<void> {
    const { forge } = this.session;
    for (const number of fresh) {
      const [tracked, card] = [this.records.all.get(number), cards.get(number)];
      this.refused.delete(number);
      if (!tracked?.link || !card || !follows(card) || tracked.facts.fate !== null) continue;
      const { facts, link } = tracked;
      const isCardOpen = isLive(card);
      if (isCardOpen === link.isCardOpen || isCardOpen === link.isIssueOpen) continue;
      // The label was taken off so that people would do the work, and then the card was tidied away.
      if (!facts.isWanted && card.status === 'cancelled') {
        this.save(number, tracked, { ...link, isCardOpen });
        continue;
      }
      await this.attempt(number, isCardOpen ? 'reopened' : 'closed', async () => {
        const isDone = card.status === 'done';
        // The note goes first, since nothing comes back to an issue that is closed.
        if (!isCardOpen && facts.unnotedClosing !== null)
          await forge.comment(number, closingNote(card, facts.unnotedClosing));
        if (isCardOpen) await forge.reopenIssue(number);
        else await forge.closeIssue(number, isDone ? 'completed' : 'not_planned');
        const state = isCardOpen ? 'open' : isDone ? 'done' : 'cancelled';
        // Or our own reopening would pass for a person's.
        const updatedAt = (isCardOpen && forge.contact().forgeTime) || facts.updatedAt;
        const told: Tracked = { link, facts: { ...facts, state, updatedAt, version: null } };
        this.save(number, told, { ...link, isCardOpen, isIssueOpen: isCardOpen });
      });
    }
  }

  /** The note outlasts local state. It waits for a second poll, since a card can be gone for a moment. */
  async noteDeletions({ all }: Boards, isForced: boolean): Promise<void> {
    const gone = [...this.records.all].filter(([, { facts, link }]) => {
      if (!link || link.isDeletionNoted || facts.deletion === 'noted') return false;
      if (facts.hasLaterMarker) return false;
      const isMissing =
        all.some(({ slug }) => slug === link.board) && !all.some(({ cards }) => cards.get(link.id));
      return isMissing && facts.state === 'open' && facts.isWanted && facts.fate === null;
    });
    const due = gone.filter(([number]) => isForced || this.missing.has(number));
    this.missing = new Set(gone.map(([number]) => number));
    for (const [number, { facts, link }] of gone.length > MOST_DELETIONS ? [] : due) {
      if (!link) continue;
      await this.attempt(number, 'told that its card is deleted', async () => {
        await this.session.forge.comment(number, deletionNote(this.label));
        const noted: Tracked = { link, facts: { ...facts, deletion: 'noted' } };
        this.save(number, noted, { ...link, isDeletionNoted: true });
      });
    }
  }

  private save(number: number, { facts }: Tracked, link: Link): void {
    this.records.save(new Map([[number, { facts, link }]]));
  }

  private async attempt(number: number, what: string, call: () => Promise<void>): Promise<void> {
    try {
      await call();
      this.refused.delete(number);
    } catch (error) {
      if (!failedAs(error, 'refused', 'gone', 'moved')) throw error;
      this.refused.set(number, `it could not be ${what}: ${error.message}`);
    }
  }
}
