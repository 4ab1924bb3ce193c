// Makes one board's cards follow their issues, as one write.
import type { Draft } from '../../held/draft.js';
import { isSameValue } from '../../model/card-parts.js';
import { BLANK_CARD, type Card, type Pause, isOpen } from '../../model/card.js';
import { change } from '../../model/change.js';
import { kindOfChange } from '../../model/events.js';
import type { ForgeSettings } from '../../model/forge-settings.js';
import { issueAddress, issueLine, withIssueLine } from '../../model/issue-link.js';
import { isLive } from '../../model/offer.js';
import { admission } from '../../workflow/transition.js';
import type { BoardState, Target } from '../../workflow/workflow.js';
import { contentOf, guessGiven, withAssignees, withContent, withRevisions } from './content.js';
import { type Graph, holdsOf, isOwnPause } from './holds.js';
import type { Facts, Link } from './records.js';

/** An issue whose card is on this board, or is to be made there. */
export interface Subject {
  readonly number: number;
  readonly id: string;
  readonly facts: Facts;
  readonly link: Link | null;
  /** Whether the facts were read just now. Only such facts close or reopen a card. */
  readonly isFresh: boolean;
  /** Whether the card's pull request is merged, which is what closed the issue then. */
  readonly isMerged: boolean;
}

export class Follower {
  constructor(
    private readonly draft: Draft,
    private readonly board: BoardState,
    private readonly graph: Graph,
    private readonly settings: ForgeSettings,
    private readonly workers: readonly string[],
  ) {}

  follow(subject: Subject): Link {
    const card = this.board.cards.get(subject.id);
    return card ? this.update(subject, card) : this.create(subject);
  }

  private create({ number, id, facts }: Subject): Link {
    const { draft, board } = this;
    const { blockedBy, pause } = holdsOf(this.graph, number, facts, BLANK_CARD);
    const given = contentOf(facts, blockedBy, { ...BLANK_CARD, title: `Issue ${number}` });
    const card = this.withLines({ ...BLANK_CARD, id, ...given, paused: pause }, number, facts);
    draft.apply([admission(board, [card], { status: 'todo', force: true }, draft.actorOn(card))]);
    const states = { isIssueOpen: true, isCardOpen: true };
    return { board: draft.context.board, id, given, ...states, hold: pause?.reason ?? null };
  }

  private withLines(card: Card, number: number, facts: Facts): Card {
    const address = issueLine(card, 'issue') ?? issueAddress(this.settings, number);
    const tied = withRevisions(withIssueLine(card, 'issue', address), facts);
    return withAssignees(tied, facts, this.workers);
  }

  private update(subject: Subject, card: Card): Link {
    const { number, id, facts } = subject;
    const { blockedBy, pause } = holdsOf(this.graph, number, facts, card);
    const earlier = subject.link?.id === id ? subject.link : null;
    const states = this.followState({ ...subject, link: earlier }, card);
    const current = this.board.cards.get(id) ?? card;
    let given = earlier?.given ?? guessGiven(card, facts);
    if (!card.archived && facts.fate === null) {
      const wanted = contentOf(facts, blockedBy, given);
      const after = this.withLines(withContent(current, given, wanted), number, facts);
      const kind = kindOfChange(current, after);
      if (kind) this.draft.edit(change(kind, current, after));
      given = wanted;
    }
    const hold = this.followPause(id, facts.state === 'open' ? pause : null, earlier?.hold ?? null);
    return { board: this.draft.context.board, id, given, ...states, hold };
  }

  /** A difference that it leaves between the link and the card is for the forge to follow. */
  private followState(
    { facts, link, isFresh, isMerged }: Subject,
    card: Card,
  ): Pick<Link, 'isIssueOpen' | 'isCardOpen'> {
    const isIssueOpen = facts.state === 'open';
    // With nothing to go by, an issue that was once reopened is not closed again.
    const unknown = { isIssueOpen: true, isCardOpen: isLive(card) || !facts.wasReopened };
    const was = link ? { isIssueOpen: link.isIssueOpen, isCardOpen: link.isCardOpen } : unknown;
    if (!isFresh || facts.fate !== null) return was;
    if (facts.state !== 'open' && was.isIssueOpen && isLive(card)) {
      this.close(card, isMerged ? 'done' : facts.state);
    } else if (facts.reopenedBy !== null && !isLive(card)) {
      const isBack = facts.reopenedBy === 'writer' && facts.isWanted && !card.archived;
      if (isBack) this.move(card, { to: 'todo', from: 'closed', force: true });
    } else if (isIssueOpen !== isLive(card) && isIssueOpen === was.isIssueOpen) {
      return was;
    }
    return { isIssueOpen, isCardOpen: isLive(this.board.cards.get(card.id) ?? card) };
  }

  /** `force` skips the landing. */
  private close(card: Card, to: 'done' | 'cancelled'): void {
    // A card that was approved by hand says `done` before its work has landed.
    if (to === 'cancelled' && !isOpen(card)) this.move(card, { to: 'review', force: true });
    this.move(this.board.cards.get(card.id) ?? card, { to, force: true });
  }

  /** Returns the reason that the card has been given, which is not given twice. */
  private followPause(id: string, pause: Pause | null, given: string | null): string | null {
    const card = this.board.cards.get(id);
    if (!card || !isOpen(card) || (card.paused && !isOwnPause(card))) return null;
    if (!pause) {
      if (card.paused) this.move(card, { to: 'resumed' });
      return null;
    }
    const isLifted = !card.paused && given === pause.reason;
    if (!isLifted && !isSameValue(card.paused, pause)) {
      const record = { payload: { reason: pause.reason }, report: { summary: pause.reason } };
      this.move(card, { to: 'waiting', edited: { ...card, paused: pause }, record });
    }
    return pause.reason;
  }

  /** A card that the rules keep where it is does not hold up the others. */
  private move(card: Card, target: Target): void {
    const move = this.draft.plan(card, target);
    if ('refusal' in move) this.draft.warnings.push(move.refusal.message);
    else this.draft.apply([{ changes: move.changes }]);
  }
}
