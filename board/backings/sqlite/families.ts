// The board in memory, with what has been staged on it since the last write.
import { CardSet } from '../../model/card-set.js';
import { type Card, type Family, isOpen } from '../../model/card.js';
import { WorkflowError } from '../../model/errors.js';
import { tiedByMilestones } from '../../model/milestones.js';
import { type Beside, moveBeside } from '../../model/placement.js';
import { excerpt } from '../../model/text.js';
import { type Work, flatMap, forEach } from '../../model/work.js';
import type { FamilyChange, Reload } from '../backing.js';
import { isSameCard } from '../identity.js';
import { storable } from './rows.js';

function namesOf(card: Card): string[] {
  return [card.id, card.alias, card.name, `"${card.title}"`].filter((name) => name !== null);
}

/** A key that changes whenever the family changes in a way that affects the cards it blocks. */
function asBlockers(family: Family | null): string {
  return JSON.stringify(family?.map((c) => [namesOf(c), c.key, c.status === 'done', isOpen(c)]));
}

export class Families {
  readonly cards: CardSet = new CardSet(() =>
    this.order.map((id) => this.slots.get(id)).filter((family) => !!family),
  );
  /** Whether the order has changed here since the board was last loaded whole. */
  isReordered: boolean = false;
  /** By the first card's id. A staged removal leaves null, to keep its place. */
  private slots = new Map<string, Family | null>();
  /** The slots' ids in board order. */
  private order: string[] = [];
  /** The ids that staged changes have moved, and the order before the first of them. */
  private moved: { readonly ids: Set<string>; readonly from: string[] } | null = null;
  /** What each touched slot held before. */
  private readonly stored = new Map<string, Family | null>();
  /** Ids of cards whose blockers may now be other cards, or be in another state. */
  readonly dependents = new Set<string>();
  /** Ids of cards that stopped running, even if they then started again. */
  private readonly released = new Set<string>();
  /** By card id, the fields to write even if their columns read the same. */
  readonly rewrites = new Map<string, readonly (keyof Card)[]>();

  get isStaged(): boolean {
    return this.stored.size > 0;
  }

  /** By its exact id: the database tells ids apart by case, and `cards` does not. */
  get(id: string): Card | undefined {
    const first = this.cards.get(id);
    return !first || first.id === id ? first : this.cards.all().find((card) => card.id === id);
  }

  /** Whether the card's stored claim survives the staged changes. */
  keepsClaim(id: string): boolean {
    return !this.released.has(id);
  }

  /** Replaces the board with a fresh load. Unchanged families keep their objects. */
  *adopt(loaded: readonly Family[]): Work<Reload> {
    yield* this.discard();
    const old = this.slots;
    const added: Family[] = [];
    this.slots = new Map();
    for (const family of loaded) {
      const [{ id }] = family;
      const held = old.get(id);
      const isSame =
        held?.length === family.length && held.every((c, at) => isSameCard(c, family[at]));
      this.slots.set(id, isSame ? held : family);
      if (isSame) old.delete(id);
      else added.push(family);
    }
    this.order = [...this.slots.keys()];
    this.isReordered = false;
    const removed = [...old.values()].filter((family) => family !== null);
    yield* this.cards.replacing(removed, added);
    return { removed, added };
  }

  /** Replaces existing cards with new versions. Nothing may be staged. */
  adoptEdits(edited: readonly Card[]): Reload {
    const changed = new Map<Card, Card>();
    for (const card of edited) {
      const held = this.get(card.id);
      if (held && !isSameCard(held, card)) changed.set(held, card);
    }
    const removed = [...new Set([...changed.keys()].map((card) => this.cards.familyOf(card)))];
    const current = (card: Card): Card => changed.get(card) ?? card;
    const added = removed.map(([head, ...rest]): Family => [current(head), ...rest.map(current)]);
    for (const family of added) this.slots.set(family[0].id, family);
    if (added.length > 0) this.cards.replace(removed, added);
    return { removed, added };
  }

  *staging(changes: readonly FamilyChange[]): Work {
    const removed = changes.flatMap(({ before }) => (before ? [before] : []));
    const added = changes.flatMap(({ after }) => (after ? [after] : []));
    this.requireFit(removed, added);
    const relinked = yield* flatMap(
      changes,
      ({ before, after }) =>
        before && asBlockers(before) === asBlockers(after)
          ? []
          : [...(before ?? []), ...(after ?? [])],
      'Changing',
    );
    yield* this.noteDependents(relinked);
    for (const [{ id }] of removed) this.fill(id, null);
    for (const family of added) this.fill(family[0].id, family);
    for (const { after, beside } of changes) if (after && beside) this.move(after[0].id, beside);
    yield* this.cards.replacing(removed, added);
    yield* this.noteDependents(relinked);
    for (const { id, status } of removed.flat()) {
      if (status === 'running' && this.get(id)?.status !== 'running') this.released.add(id);
    }
    for (const { cardId, fields } of changes.flatMap(({ rewrite }) => rewrite ?? [])) {
      this.rewrites.set(cardId, [...(this.rewrites.get(cardId) ?? []), ...fields]);
    }
  }

  /** Each change goes from the stored family to the staged one. New families are in board order. */
  staged(): FamilyChange[] {
    return [...this.stored].map(([id, before]) => ({ before, after: this.slots.get(id) ?? null }));
  }

  /** The cards that need a new rank, top first, each with the nearest ones that have theirs by then. */
  moves(): { card: Card; neighbours: [above: string | undefined, below: string | undefined] }[] {
    if (!this.moved) return [];
    const { ids } = this.moved;
    const hasRemovals = [...this.stored.keys()].some((id) => !this.slots.get(id));
    const order = hasRemovals ? this.order.filter((id) => this.slots.get(id)) : this.order;
    const places = [...ids].map((id) => order.indexOf(id)).toSorted((a, b) => a - b);
    return places.flatMap((at) => {
      const card = this.slots.get(order[at] ?? '')?.[0];
      let below = at + 1;
      while (ids.has(order[below] ?? '')) below += 1;
      return card ? { card, neighbours: [order[at - 1], order[below]] } : [];
    });
  }

  /** Marks the staged changes as stored. */
  confirm(): void {
    for (const id of this.stored.keys()) if (!this.slots.get(id)) this.slots.delete(id);
    if (this.order.length !== this.slots.size)
      this.order = this.order.filter((id) => this.slots.has(id));
    this.moved = null;
    this.stored.clear();
    this.dependents.clear();
    this.released.clear();
    this.rewrites.clear();
  }

  *discard(): Work {
    if (!this.isStaged) return;
    const changes = this.staged();
    for (const [id, family] of this.stored) this.slots.set(id, family);
    this.order = this.moved?.from ?? this.order;
    yield* this.cards.replacing(
      changes.flatMap(({ after }) => (after ? [after] : [])),
      changes.flatMap(({ before }) => (before ? [before] : [])),
    );
    this.confirm();
  }

  private fill(id: string, family: Family | null): void {
    if (!this.stored.has(id)) this.stored.set(id, this.slots.get(id) ?? null);
    if (!this.slots.has(id)) this.order.push(id);
    this.slots.set(id, family);
  }

  private move(id: string, { side, anchor }: Beside): void {
    this.moved ??= { ids: new Set(), from: this.order.slice() };
    this.moved.ids.add(id);
    this.isReordered = true;
    moveBeside(this.order, id, side, anchor.id);
  }

  private requireFit(removed: readonly Family[], added: readonly Family[]): void {
    for (const family of removed) {
      if (this.slots.get(family[0].id)?.[0] === family[0]) continue;
      throw new Error(`${family[0].id} is not the board's current version of that card`);
    }
    const freed = new Set(removed.flat().map(({ id }) => id));
    const seen = new Set<string>();
    for (const { id } of added.flat()) {
      const isTaken = seen.has(id) || (!freed.has(id) && this.get(id) !== undefined);
      if (isTaken || id === '' || storable(id) !== id) {
        const why = isTaken ? 'names two cards' : 'is not text that a database can hold';
        const hint = 'Give the card another id.';
        throw new WorkflowError('unwritable', `the id "${excerpt(id)}" ${why}`, hint);
      }
      seen.add(id);
    }
  }

  /** Looks cards up by name, to include one whose name has become ambiguous or unique. */
  private *noteDependents(changed: readonly Card[]): Work {
    const { cards } = this;
    if (cards.size === 0) return;
    const named = yield* flatMap(changed, (card) =>
      namesOf(card).flatMap((name) => cards.resolve(name) ?? []),
    );
    const all = yield* flatMap(new Set(named), (card) => [card, ...cards.subtasksOf(card)]);
    yield* forEach(new Set(all), (card) => {
      for (const { id } of [...cards.dependentsOf(card), ...tiedByMilestones(card, cards)])
        this.dependents.add(id);
    });
  }
}
