// Stores a refresh: it decides which issues get cards, and writes each board once.
import type { Draft } from '../../held/draft.js';
import type { HeldBoard } from '../../held/held-board.js';
import { isSameValue } from '../../model/card-parts.js';
import type { CardSet } from '../../model/card-set.js';
import type { Card } from '../../model/card.js';
import { WorkflowError } from '../../model/errors.js';
import { derivedId } from '../../model/ids.js';
import { issueLine } from '../../model/issue-link.js';
import { FORGE_ACTOR, type Session } from '../part.js';
import { Follower, type Subject } from './follow.js';
import type { Graph } from './holds.js';
import { type LinkedCards, follows } from './linked-cards.js';
import type { Facts, IssueRecords, Link, Tracked } from './records.js';
import type { Refresh } from './refresh.js';

export interface Boards {
  /** Where new cards go. */
  readonly target: HeldBoard;
  /** Every board that can be read now, the target last. */
  readonly all: readonly HeldBoard[];
}

type Changed = Map<number, Tracked | null>;

export class RefreshStore {
  /** The issues whose text the board could not hold in the last refresh, with the cause. */
  readonly refused: Map<number, string> = new Map();
  private readonly settled = new Map<string, { graph: string; cards: WeakSet<Card> }>();

  constructor(
    private readonly session: Session,
    private readonly label: string,
    private readonly records: IssueRecords,
    private readonly linked: LinkedCards,
  ) {}

  /** The cursor goes in the last write, so what a crash leaves out is read again. */
  async store(boards: Boards, refresh: Refresh, merged: ReadonlySet<number>): Promise<void> {
    const { records } = this;
    this.refused.clear();
    const placed = new Set<number>();
    for (const board of boards.all) {
      const isTarget = board === boards.target;
      const cursor = isTarget ? refresh.cursor : undefined;
      const { changed, numbers, warnings } = await board.write({
        actor: FORGE_ACTOR,
        alone: true,
        run: (draft) => {
          const subjects = this.subjectsOn(
            draft,
            refresh,
            merged,
            isTarget ? boards : null,
            placed,
          );
          const links = this.stage(draft, subjects, refresh);
          const rest = isTarget
            ? [...refresh.fresh.keys()].filter((each) => !placed.has(each))
            : [];
          const all = this.changesOf([...rest, ...links.keys()], links, refresh, boards);
          draft.add(...records.effectsOf(all, cursor));
          return { changed: all, numbers: [...links.keys()], warnings: draft.warnings };
        },
      });
      records.remember(changed, cursor);
      for (const number of numbers) placed.add(number);
      for (const line of warnings) this.session.host.log.line(`following an issue: ${line}`);
    }
  }

  private factsOf({ fresh }: Refresh, number: number): Facts | undefined {
    return fresh.get(number) ?? this.records.all.get(number)?.facts;
  }

  /** `boards` is given for the board that gets the new cards. */
  private subjectsOn(
    { cards, context }: Draft,
    refresh: Refresh,
    merged: ReadonlySet<number>,
    boards: Boards | null,
    placed: ReadonlySet<number>,
  ): Subject[] {
    const { all } = this.records;
    const numbers = [...new Set([...all.keys(), ...refresh.fresh.keys()])].toSorted(
      (a, b) => a - b,
    );
    return numbers.flatMap((number): Subject[] => {
      const [facts, link = null] = [this.factsOf(refresh, number), all.get(number)?.link];
      if (!facts || placed.has(number)) return [];
      const id =
        this.cardOf(cards, context.board, number, facts, link)?.id ??
        (boards && this.newId(boards, number, facts, link));
      const isFresh = refresh.fresh.has(number);
      return id ? [{ number, id, facts, link, isFresh, isMerged: merged.has(number) }] : [];
    });
  }

  private cardOf(
    cards: CardSet,
    board: string,
    number: number,
    { isWanted, state, pushedFrom }: Facts,
    link: Link | null,
  ): Card | undefined {
    const card = this.linked.in(cards).get(number);
    if (card && follows(card)) return card;
    if (link || !isWanted || state !== 'open') return undefined;
    // A push that was cut short has made the issue, and not yet told the card.
    const pushed = pushedFrom?.board === board ? cards.get(pushedFrom.id) : undefined;
    return card ?? (pushed && issueLine(pushed, 'issue') === null ? pushed : undefined);
  }

  /** Null unless the issue is to get a card now. */
  private newId({ all }: Boards, number: number, facts: Facts, link: Link | null): string | null {
    const { isWanted, state, fate, deletion, pushedFrom } = facts;
    if (!isWanted || state !== 'open' || fate !== null || deletion === 'noted') return null;
    if (facts.hasLaterMarker) return null;
    const hadCard = link !== null || (pushedFrom !== null && !this.isCopy(all, facts));
    if (hadCard && (deletion !== 'lifted' || (link && !link.isDeletionNoted))) return null;
    const id = derivedId(this.records.seedOf(number), '', 0);
    return all.some(({ cards }) => cards.get(id)) ? null : id;
  }

  /** Whether its marker was copied from the issue that the card really has. */
  private isCopy(boards: readonly HeldBoard[], { pushedFrom: from }: Facts): boolean {
    return boards.some(({ slug, cards }) => slug === from?.board && cards.get(from.id));
  }

  /** An issue whose text the board cannot hold is left out, and the others are planned again. */
  private stage(draft: Draft, all: readonly Subject[], refresh: Refresh): Map<number, Link> {
    const { settings, host } = this.session;
    const { workers } = host.workers.profile(draft.context.board);
    for (;;) {
      const subjects = all.filter(({ number }) => !this.refused.has(number));
      const present = all.filter(
        (each) => !this.refused.has(each.number) || draft.cards.get(each.id),
      );
      const ids = new Map(present.map(({ number, id }) => [number, id]));
      const graph: Graph = {
        idOf: (number) => ids.get(number),
        factsOf: (number) => this.factsOf(refresh, number),
        isOpen: refresh.cursor.isOpen,
        label: this.label,
      };
      const links = new Map<number, Link>();
      const settled = this.settledOn(draft, refresh, ids);
      const planned = draft.planAhead((board) => {
        const follower = new Follower(draft, board, graph, settings, workers);
        for (const subject of subjects) {
          const card = draft.cards.get(subject.id);
          const link = (card && settled.has(card) && subject.link) || follower.follow(subject);
          if (card && card === board.cards.get(card.id) && isSameValue(link, subject.link))
            settled.add(card);
          links.set(subject.number, link);
        }
      });
      try {
        draft.stagePlanned(planned);
        return links;
      } catch (error) {
        if (!(error instanceof WorkflowError) || error.code !== 'unwritable') throw error;
        const culprit = subjects.find(({ id }) => error.message.startsWith(`${id} `));
        if (!culprit) throw error;
        this.refused.set(culprit.number, error.message);
      }
    }
  }

  /** The cards that needed nothing, while the issues stay the same. A verb's change then costs one card. */
  private settledOn(
    { context }: Draft,
    { fresh, cursor }: Refresh,
    ids: ReadonlyMap<number, string>,
  ): WeakSet<Card> {
    const graph = JSON.stringify([[...ids.keys()], cursor.isOpen]);
    const earlier = this.settled.get(context.board);
    const cards =
      earlier?.graph === graph && fresh.size === 0 ? earlier.cards : new WeakSet<Card>();
    this.settled.set(context.board, { graph, cards });
    return cards;
  }

  private changesOf(
    numbers: readonly number[],
    links: ReadonlyMap<number, Link>,
    refresh: Refresh,
    { all }: Boards,
  ): Changed {
    const changed: Changed = new Map();
    for (const number of numbers) {
      const [earlier, facts] = [this.records.all.get(number), this.factsOf(refresh, number)];
      if (!facts) continue;
      const old = earlier?.link ?? null;
      // Taking the label off is how a person lets an issue have a new card.
      const isFreed =
        !facts.isWanted && all.some(({ slug, cards }) => slug === old?.board && !cards.get(old.id));
      const link = links.get(number) ?? (isFreed ? null : old);
      const isOver = !link && (facts.state !== 'open' || facts.fate !== null);
      if (isOver ? earlier : facts !== earlier?.facts || !isSameValue(link, old))
        changed.set(number, isOver ? null : { facts, link });
    }
    return changed;
  }
}
