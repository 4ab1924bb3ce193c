// Hints about lines that look like cards and are not read as cards.
import type { CardSet } from '../../model/card-set.js';
import type { Problem } from '../../model/problems.js';
import { placeNote } from './diagnostics.js';
import type { Document } from './document.js';
import type { Note } from './notes.js';

const meantAsCard = ({ code }: Note): boolean =>
  ['plain_heading', 'loose_checkbox', 'unread_task'].includes(code);

export class CardHints {
  /** The hints that already applied before the last save, and so are not shown again. */
  private old: ReadonlySet<string> | null = null;

  constructor(
    private readonly main: Document,
    private readonly cards: CardSet,
  ) {}

  /** Call before a save is read. */
  rememberOld(): void {
    if (this.main.parts.length > 0) this.old = new Set(this.all().map(({ message }) => message));
  }

  /** After a verb's write, no hint is new. */
  dismiss(): void {
    this.old = null;
  }

  /** Those that the last save brought, or all of them while the board has no card. */
  toShow(): Problem[] {
    const { old } = this;
    if (this.cards.size === 0) return this.all();
    return old ? this.all().filter(({ message }) => !old.has(message)) : [];
  }

  private all(): Problem[] {
    const { main } = this;
    return main.parts
      .filter((part) => part.notes.length > 0 || part.surveyNote)
      .flatMap((part) =>
        part.notes
          .concat(part.surveyNote ?? [])
          .filter(meantAsCard)
          .map((note) => placeNote(main, part, note)),
      );
  }
}
