import { type Card, type Family, isOpen } from './card.js';
import { MILESTONE, ownField } from './fields.js';
import { canonicalId, idPrefix } from './ids.js';

/** A map to short lists, most of them of one item. */
class Multimap<T> {
  readonly entries: Map<string, T[]> = new Map();

  get(key: string): readonly T[] {
    return this.entries.get(key) ?? [];
  }

  add(key: string, item: T): void {
    const items = this.entries.get(key);
    if (items) items.push(item);
    else this.entries.set(key, [item]);
  }

  delete(key: string, item: T): void {
    const items = this.entries.get(key) ?? [];
    const index = items.indexOf(item);
    if (index >= 0) items.splice(index, 1);
    if (items.length === 0) this.entries.delete(key);
  }
}

function lookupKey(reference: string): string {
  return canonicalId(reference).toLowerCase();
}

function titleKey(card: Card): string {
  return `"${card.title.toLowerCase()}"`;
}

function otherNames(card: Card): string[] {
  const names: string[] = [];
  if (card.alias !== null) names.push(lookupKey(card.alias));
  if (card.name !== null) names.push(lookupKey(card.name));
  return names;
}

/** With more changed families than this, checking the links again is as quick as comparing them. */
const FEW_FAMILIES = 16;

function isKnownAs(card: Card, name: string): boolean {
  const key = lookupKey(name);
  return [
    card.id.toLowerCase(),
    ...otherNames(card),
    titleKey(card),
    card.title.toLowerCase(),
  ].includes(key);
}

function linksOf(families: readonly Family[], withTitles: boolean): string {
  return JSON.stringify(
    families.map((family) =>
      family.map((c) => [
        c.id,
        c.alias,
        c.name,
        c.key,
        c.archived,
        withTitles && c.title,
        c.blockedBy,
        c.fields,
      ]),
    ),
  );
}

export interface Members {
  readonly all: readonly Card[];
  readonly open: readonly Card[];
}

const NO_MEMBERS: Members = { all: [], open: [] };

/** The cards of one board, indexed so that a change or a look-up costs the same at any size. */
export class CardSet {
  /** Changes when any card does. */
  version: number = 0;
  /** Changes when a name, a blocker or an own field does, so that checks of those can be cached. */
  linksVersion: number = 0;
  readonly waitingOnMail: Set<Card> = new Set();
  private readonly families = new Map<Card, Family>();
  private readonly byId = new Multimap<Card>();
  private readonly byName = new Multimap<Card>();
  private readonly byBlocker = new Multimap<Card>();
  /** Sets, since one milestone can have most of the board. */
  private readonly byMilestone = new Map<string, Set<Card>>();
  /** How many there are, since a board with none can skip a look-up for each card. */
  private subtasks = 0;
  private members: Map<Card, Members> | null = null;
  private readonly byIdempotencyKey = new Multimap<Card>();
  /** Built on first use: few boards refer to a card by its title. */
  private byTitle: Multimap<Card> | null = null;
  private ordered: readonly Card[] | null = null;

  constructor(private readonly familiesInOrder: () => Iterable<Family>) {}

  get size(): number {
    return this.families.size;
  }

  replace(removed: readonly Family[], added: readonly Family[]): void {
    for (const family of removed) this.index(family, 'delete');
    for (const family of added) this.index(family, 'add');
    this.ordered = this.members = null;
    this.version += 1;
    const [[lone, subtask] = [], another] = added;
    if (lone && !subtask && !another && removed.length === 0 && this.isHarmless(lone)) return;
    // Titles bear on links only once some reference has been looked up among them.
    const withTitles = this.byTitle !== null;
    const isSame =
      removed.length === added.length &&
      added.length <= FEW_FAMILIES &&
      linksOf(removed, withTitles) === linksOf(added, withTitles);
    if (!isSame) this.linksVersion += 1;
  }

  /** Every card in board order, each subtask after its card. */
  all(): readonly Card[] {
    if (!this.ordered) {
      const cards: Card[] = [];
      for (const family of this.familiesInOrder()) for (const card of family) cards.push(card);
      this.ordered = cards;
    }
    return this.ordered;
  }

  get(id: string): Card | undefined {
    return this.byId.get(id.toLowerCase())[0];
  }

  /** Whether this is the current version of one of the cards. */
  has(card: Card): boolean {
    return this.families.has(card);
  }

  familyOf(card: Card): Family {
    const family = this.families.get(card);
    if (!family) throw new Error(`${card.id} is not the board's current version of that card`);
    return family;
  }

  subtasksOf(card: Card): readonly Card[] {
    return this.subtasks > 0 && card.subtaskOf === null ? this.familyOf(card).slice(1) : [];
  }

  withIdempotencyKey(key: string): Card | undefined {
    return this.byIdempotencyKey.get(key)[0];
  }

  /** The cards that an id, a name, a quoted title or `<card>:<key>` stands for. */
  named(reference: string): readonly Card[] {
    const direct = this.byId.entries.get(reference);
    if (direct) return direct;
    const key = lookupKey(reference);
    if (key.startsWith('"')) return this.titled(key);
    const found = this.byId.entries.get(key) ?? this.byName.entries.get(key);
    return found ?? this.subtasksNamed(key, (parent) => this.named(parent));
  }

  /** As `named`, and also the start of an id. */
  matching(reference: string): readonly Card[] {
    const named = this.named(reference);
    if (named.length > 0) return named;
    const prefix = idPrefix(reference);
    if (prefix !== null) return this.all().filter((card) => card.id.startsWith(prefix));
    return this.subtasksNamed(reference.toLowerCase(), (parent) => this.matching(parent));
  }

  /** The one card that a blocker reference stands for. */
  resolve(reference: string): Card | undefined {
    const named = this.named(reference);
    return named.length === 1 ? named[0] : undefined;
  }

  dependentsOf(card: Card): Card[] {
    const [parent] = this.familyOf(card);
    const keys = [card.id.toLowerCase(), titleKey(card), ...otherNames(card)];
    if (card.key !== null) {
      const parentKeys = [parent.id.toLowerCase(), ...otherNames(parent)];
      keys.push(...parentKeys.map((key) => `${key}:${card.key}`));
    }
    const candidates = new Set<Card>();
    for (const key of keys) for (const other of this.byBlocker.get(key)) candidates.add(other);
    return [...candidates].filter((other) =>
      other.blockedBy.some((reference) => this.resolve(reference) === card),
    );
  }

  /** A title needs no quotes here, since the field names one card only. */
  milestoneOf(card: Card): Card | undefined {
    const reference = this.byMilestone.size > 0 ? ownField(card, MILESTONE) : undefined;
    return reference === undefined ? undefined : this.milestoneNamed(reference);
  }

  membersOf(milestone: Card): Members {
    if (this.byMilestone.size === 0) return NO_MEMBERS;
    this.members ??= this.groupMembers();
    return this.members.get(milestone) ?? NO_MEMBERS;
  }

  /** Groups of cards that share an id or a name. */
  *duplicates(): Iterable<readonly [string, readonly Card[]]> {
    for (const index of [this.byId, this.byName]) {
      for (const entry of index.entries) if (entry[1].length > 1) yield entry;
    }
  }

  private milestoneNamed(reference: string): Card | undefined {
    return this.resolve(reference) ?? this.resolve(`"${reference}"`);
  }

  private groupMembers(): Map<Card, Members> {
    const groups = new Map<Card, Members>();
    for (const [reference, naming] of this.byMilestone) {
      const milestone = this.milestoneNamed(reference);
      if (!milestone) continue;
      const all = [...(groups.get(milestone)?.all ?? []), ...naming];
      groups.set(milestone, { all, open: all.filter(isOpen) });
    }
    return groups;
  }

  /** Whether a new card neither has a problem with its links nor makes or ends one of another's. */
  private isHarmless(card: Card): boolean {
    const keys = [card.id.toLowerCase(), ...otherNames(card)];
    return (
      keys.every((key) => this.byId.get(key).length + this.byName.get(key).length === 1) &&
      [...keys, titleKey(card)].every((key) => this.byBlocker.get(key).length === 0) &&
      card.blockedBy.every((reference) => this.resolve(reference)) &&
      Object.keys(card.fields).length === 0 &&
      // A milestone can be named by its title, which a new card may have or share.
      [...this.byMilestone.keys()].every((name) => !isKnownAs(card, name))
    );
  }

  private subtasksNamed(key: string, find: (parent: string) => readonly Card[]): readonly Card[] {
    const [, parent, subtaskKey] = /^([^:]+):(c\d+)$/.exec(key) ?? [];
    if (parent === undefined) return [];
    return find(parent).flatMap((card) =>
      this.subtasksOf(card).filter((subtask) => subtask.key === subtaskKey),
    );
  }

  private titled(key: string): readonly Card[] {
    if (!this.byTitle) {
      this.byTitle = new Multimap();
      for (const card of this.families.keys()) this.byTitle.add(titleKey(card), card);
    }
    return this.byTitle.get(key);
  }

  private indexMilestone(card: Card, action: 'add' | 'delete'): void {
    const reference = ownField(card, MILESTONE);
    if (reference === undefined) return;
    const naming = this.byMilestone.get(reference) ?? new Set();
    naming[action](card);
    if (naming.size > 0) this.byMilestone.set(reference, naming);
    else this.byMilestone.delete(reference);
  }

  private index(family: Family, action: 'add' | 'delete'): void {
    this.subtasks += (family.length - 1) * (action === 'add' ? 1 : -1);
    for (const card of family) {
      if (action === 'add') this.families.set(card, family);
      else this.families.delete(card);
      this.byId[action](card.id.toLowerCase(), card);
      if (card.waitingOn.length > 0) this.waitingOnMail[action](card);
      this.byTitle?.[action](titleKey(card), card);
      if (card.alias !== null || card.name !== null) {
        for (const name of new Set(otherNames(card))) this.byName[action](name, card);
      }
      for (const reference of card.blockedBy) this.byBlocker[action](lookupKey(reference), card);
      this.indexMilestone(card, action);
      if (card.idempotencyKey !== null) this.byIdempotencyKey[action](card.idempotencyKey, card);
    }
  }
}
