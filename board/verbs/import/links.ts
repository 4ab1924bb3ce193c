// Turns the links between records into links between cards. One that a board cannot hold is kept
// in a field and reported, since a missing blocker or a cycle would hold its card up for ever.
import type { Arrival } from '../../interchange/arrival.js';
import { withKept } from '../../interchange/fit-fields.js';
import type { Notes } from '../../interchange/notes.js';
import { CardSet } from '../../model/card-set.js';
import { BLANK_CARD, type Card, isOpen } from '../../model/card.js';
import { WorkflowError } from '../../model/errors.js';
import { valueOf, withValue } from '../../model/fields.js';
import { findCycles } from '../../model/graph.js';
import { grouped } from '../../model/grouped.js';
import { idPrefix } from '../../model/ids.js';
import { isMilestone } from '../../model/milestones.js';
import { bareReference, referenceKey } from '../../model/notation.js';
import { isClosed } from '../../model/status.js';
import { fold } from '../../model/text.js';
import { type Work, forEach, map } from '../../model/work.js';
import type { Identity } from './identity.js';

/** A search finds up to 100 cycles. */
const MOST_SEARCHES = 100;

/** A new card, while it is being fitted to the board. */
export interface Newcomer {
  readonly arrival: Arrival;
  card: Card;
}

function nameOf({ name, id }: Card): string {
  return name ?? id;
}

export class Linker {
  private readonly byReference = new Map<string, string>();
  private byTitle: Map<string, [Arrival, string][]> | undefined;

  constructor(
    private readonly board: CardSet,
    private readonly identity: Identity,
    /** The id of each record's card, new or not. */
    private readonly ids: ReadonlyMap<Arrival, string>,
    /** By id. A milestone that has to be made is added. */
    private readonly newcomers: Map<string, Newcomer>,
    private readonly notes: Notes,
  ) {}

  *link(): Work {
    const given = [...this.newcomers.values()];
    yield* this.indexReferences();
    this.linkParents(given);
    yield;
    yield* this.linkBlockers(given);
    yield* forEach(given, (newcomer) => this.linkMilestone(newcomer));
    yield* this.breakCycles();
    this.settleMilestones(new Set(given));
  }

  private *indexReferences(): Work {
    const add = (reference: string | undefined, id: string): void => {
      const key = referenceKey(reference ?? '');
      if (key !== '' && !this.byReference.has(key)) this.byReference.set(key, id);
    };
    yield* forEach(this.ids, ([{ oldId }, id]) => add(oldId, id));
    yield* forEach(this.ids, ([{ uid, otherIds, card }, id]) => {
      for (const each of [uid, ...otherIds, card.name ?? undefined]) add(each, id);
    });
  }

  private cardWith(id: string): Card | undefined {
    return this.newcomers.get(id)?.card ?? this.board.get(id);
  }

  private titled(title: string): [Arrival, string][] {
    this.byTitle ??= grouped([...this.ids], ([{ card }]) => fold(card.title));
    return this.byTitle.get(fold(title)) ?? [];
  }

  /** A name on the board does not count, since it may be another source's id. */
  private withId(reference: string): string | undefined {
    return (
      this.byReference.get(referenceKey(reference)) ??
      (this.identity.importedAs(reference) ?? this.board.get(reference))?.id
    );
  }

  private find(reference: string): string | undefined {
    const id = this.withId(reference);
    if (id !== undefined) return id;
    const [only, another] = this.titled(bareReference(reference));
    return another ? undefined : only?.[1];
  }

  private keep(newcomer: Newcomer, key: string, value: string, note: string): void {
    newcomer.card = withKept(newcomer.card, key, value);
    this.notes.add(newcomer.arrival.place, `${note}, kept as "${key}"`, value);
  }

  /** A subtask has none of its own, so those that are nested deeper move up beside it. */
  private linkParents(given: readonly Newcomer[]): void {
    const parents = new Map<string, string>();
    for (const newcomer of given) {
      const { parent } = newcomer.arrival;
      const id = typeof parent === 'string' ? this.find(parent) : parent && this.ids.get(parent);
      if (id !== undefined) parents.set(newcomer.card.id, id);
      else if (typeof parent === 'string')
        this.keep(newcomer, 'Part of', parent, 'a parent that is missing');
    }
    for (const [{ children }, id] of this.ids) {
      for (const child of children.flatMap((reference) => this.find(reference) ?? []))
        if (this.newcomers.has(child) && !parents.has(child)) parents.set(child, id);
    }
    const heads = new Map<string, string>();
    const headOf = (start: string): string => {
      const path = new Set<string>();
      let id = start;
      // Parents that go round in a circle end where the circle closes.
      for (let up = parents.get(id); up !== undefined && !heads.has(id); up = parents.get(id)) {
        if (path.add(id).has(up)) break;
        id = up;
      }
      const head = heads.get(id) ?? this.board.get(id)?.subtaskOf ?? id;
      for (const each of path) heads.set(each, head);
      return head;
    };
    for (const newcomer of given) {
      const { card, arrival } = newcomer;
      const parent = this.cardWith(parents.get(card.id) ?? '');
      const head = parent && this.cardWith(headOf(card.id));
      if (!parent || !head) continue;
      if (head.id === card.id || (head.archived && isOpen(card) && !arrival.isExact)) {
        const why = head.id === card.id ? 'would make a cycle' : 'is archived, unlike its subtask';
        this.keep(newcomer, 'Part of', nameOf(parent), `a parent that ${why}`);
        continue;
      }
      newcomer.card = { ...card, subtaskOf: head.id, archived: head.archived };
      if (head.id === parent.id) continue;
      const name = parent.name ?? parent.title;
      this.keep(newcomer, 'Part of', name, 'a parent that is a subtask itself');
    }
  }

  private *linkBlockers(given: readonly Newcomer[]): Work {
    const blockers = new Map(
      yield* map(given, ({ card }) => [card.id, new Set<string>()] as const),
    );
    yield* forEach(given, (newcomer) => {
      const missing = newcomer.arrival.blockedBy.filter((reference) => {
        const id = this.find(reference);
        if (id !== undefined) blockers.get(newcomer.card.id)?.add(id);
        return id === undefined;
      });
      if (missing.length > 0)
        this.keep(newcomer, 'Missing blockers', missing.join(', '), 'a blocker that is missing');
    });
    yield* forEach(this.ids, ([{ blocks }, id]) => {
      const newcomer = this.newcomers.get(id);
      const others = blocks.filter(
        (reference) => !blockers.get(this.find(reference) ?? '')?.add(id),
      );
      if (!newcomer || others.length === 0) return;
      const note = 'a link that would block a card which this import does not add';
      this.keep(newcomer, 'Blocks', others.join(', '), note);
    });
    yield* forEach(given, (newcomer) => {
      const blockedBy = [...(blockers.get(newcomer.card.id) ?? [])];
      if (blockedBy.length === 0) return;
      newcomer.card = { ...newcomer.card, blockedBy };
      if (
        !newcomer.arrival.isExact &&
        isOpen(newcomer.card) &&
        blockedBy.some((id) => this.cardWith(id)?.status === 'cancelled')
      )
        this.notes.add(
          newcomer.arrival.place,
          'a cancelled blocker still blocks here, until `unlink`',
        );
    });
  }

  private linkMilestone(newcomer: Newcomer): void {
    const { milestone, isExact } = newcomer.arrival;
    if (milestone === undefined) return;
    const id = isExact ? this.withId(milestone) : this.milestoneNamed(milestone, newcomer.arrival);
    newcomer.card = withValue(newcomer.card, 'milestone', id ?? null);
    if (id === undefined)
      this.keep(newcomer, 'Missing milestone', milestone, 'a milestone that is missing');
  }

  /** A plain task does not become a milestone because its id or title is also a milestone's name. */
  private milestoneNamed(name: string, member: Arrival): string | undefined {
    const known = this.cardWith(this.withId(name) ?? '');
    if (known && (member.card.id !== '' || valueOf(known, 'isMilestone'))) return known.id;
    if (idPrefix(name) === name) return undefined;
    const listed = this.titled(name).find(([{ card }]) => valueOf(card, 'isMilestone'))?.[1];
    const stored = this.board.named(`"${name}"`).find((card) => isMilestone(card, this.board));
    const id = listed ?? stored?.id ?? this.identity.milestoneId(name);
    if (this.cardWith(id)) return id;
    const card = withValue({ ...BLANK_CARD, title: name }, 'isMilestone', true);
    const arrival = { ...member, card, lane: undefined, group: undefined };
    this.newcomers.set(id, { arrival, card: { ...card, id } });
    return id;
  }

  /** The board as it would be with the new cards. */
  private *combined(): Work<CardSet> {
    const all = [...this.board.all(), ...[...this.newcomers.values()].map(({ card }) => card)];
    const subtasks = grouped(all, (card) => card.subtaskOf);
    const families = (subtasks.get(null) ?? []).map(
      (head) => [head, ...(subtasks.get(head.id) ?? [])] as const,
    );
    const cards = new CardSet(() => families);
    yield* forEach(families, (family) => cards.replace([], [family]));
    return cards;
  }

  private *breakCycles(): Work {
    const isLinked = ({ card }: Newcomer): boolean =>
      card.blockedBy.length > 0 || valueOf(card, 'milestone') !== null;
    const linked = [...this.newcomers.values()].filter(isLinked);
    if (linked.length === 0) return;
    // The usual cycle, a subtask that waits for its own card, needs no search.
    for (const { card } of linked) this.unblock(card.id, card.subtaskOf ?? card.id);
    for (let search = 0; search < MOST_SEARCHES; search += 1) {
      const cycles = findCycles(
        yield* this.combined(),
        linked.map(({ card }) => card),
      );
      if (cycles.filter((cycle) => this.breakCycle(cycle)).length === 0) return;
    }
    const message = 'the links of these records make thousands of cycles';
    throw new WorkflowError('cycle', message, 'Correct the source, or leave its links out.');
  }

  /** False for a cycle that the board had already. */
  private breakCycle(cycle: readonly Card[]): boolean {
    const steps = cycle.map((card, at) => [card, cycle[at + 1] ?? cycle[0] ?? card] as const);
    const blocked = steps.findLast(
      ([card, next]) => this.newcomers.has(card.id) && card.blockedBy.includes(next.id),
    );
    if (blocked) {
      this.unblock(blocked[0].id, blocked[1].id);
      return true;
    }
    const member = cycle.find((card) => this.newcomers.has(card.id) && valueOf(card, 'milestone'));
    const newcomer = member && this.newcomers.get(member.id);
    if (newcomer && valueOf(newcomer.card, 'milestone') !== null) {
      newcomer.card = withValue(newcomer.card, 'milestone', null);
      const note = 'a milestone that would make a cycle';
      this.keep(newcomer, 'Old milestone', newcomer.arrival.milestone ?? '', note);
    }
    return newcomer !== undefined;
  }

  private unblock(id: string, blockerId: string): void {
    const [newcomer, blocker] = [this.newcomers.get(id), this.cardWith(blockerId)];
    if (!newcomer?.card.blockedBy.includes(blockerId) || !blocker) return;
    const blockedBy = newcomer.card.blockedBy.filter((each) => each !== blockerId);
    newcomer.card = { ...newcomer.card, blockedBy };
    this.keep(newcomer, 'Circular blocker', nameOf(blocker), 'a blocker that would make a cycle');
  }

  /** A milestone that was finished elsewhere is not to be reviewed here. */
  private settleMilestones(given: ReadonlySet<Newcomer>): void {
    const all = [...this.newcomers.values()];
    const members = grouped(all, ({ card }) => valueOf(card, 'milestone'));
    for (const newcomer of all) {
      const own = members.get(newcomer.card.id);
      if (!own || newcomer.arrival.isExact) continue;
      const open = own.filter(({ card }) => !isClosed(card.status)).length;
      const status = given.has(newcomer) || open > 0 ? newcomer.card.status : 'done';
      if (status === 'done')
        newcomer.card = withValue({ ...newcomer.card, status }, 'reviewedMembers', {
          all: own.length,
          open,
        });
    }
  }
}
