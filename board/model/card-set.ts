import { BLANK_CARD, type Card, type Family, type Instant } from './card.js';
import { instantOf } from './dates.js';
import { valueOf } from './fields.js';
import { grouped } from './grouped.js';
import { canonicalId, idPrefix } from './ids.js';
import { type Members, MilestoneIndex } from './milestone-index.js';
import { Multimap } from './multimap.js';
import { bareReference } from './notation.js';
import { type Work, forEach } from './work.js';

const UUID = /^([\da-f]{8})(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const NONE: readonly never[] = [];
const SUBTASK_REFERENCE = /^(.+):(c\d+)$/is;

function exactKey(reference: string): string {
  return canonicalId(reference).toLowerCase();
}

/** What every spelling of a reference has in common. A subtask's reference gives its card's key. */
function looseKey(reference: string): string {
  const bare = bareReference(reference);
  const parent = bare.includes(':') ? SUBTASK_REFERENCE.exec(bare)?.[1] : undefined;
  return exactKey(parent === undefined ? bare : bareReference(parent));
}

/** Whether a reference is some spelling of this id, name or title. */
export function spells(reference: string, name: string | null): boolean {
  return name !== null && [name, `"${name}"`].map(looseKey).includes(looseKey(reference));
}

/** Whether a reference is some spelling of the card's id, names or title. */
export function answersTo(card: Card, reference: string): boolean {
  return looseKeysOf(card).has(looseKey(reference));
}

function looseKeysOf({ id, alias, name, title }: Card): Set<string> {
  const keys = new Set([looseKey(id), looseKey(title)]);
  for (const other of [alias, name]) if (other !== null) keys.add(looseKey(other));
  // Quotes around a plain title come off again.
  return /^\w[^"]*$/.test(title) ? keys : keys.add(looseKey(`"${title}"`));
}

/** Whether one family was replaced by a version of itself that every reference finds as before. */
function keepsNames([before, ...others]: readonly Family[], added: readonly Family[]): boolean {
  const [after] = added;
  if (others.length > 0 || added.length > 1 || !before || before.length !== after?.length)
    return false;
  const names = ['id', 'alias', 'name', 'key', 'title'] as const;
  return before.every((card, at) => names.every((name) => card[name] === after[at]?.[name]));
}

/** The families that one change took out and put in. A card may be on both sides, unchanged. */
export interface Delta {
  readonly removed: readonly Family[];
  readonly added: readonly Family[];
}

/** The cards of one board, indexed so that a change or a look-up costs the same at any size. */
export class CardSet {
  /** Rises when any card changes. */
  version: number = 0;
  readonly waitingOnMail: Set<Card>;
  private readonly listeners: ((delta: Delta) => void)[] = [];
  private readonly families: Map<Card, Family>;
  private readonly byId: Multimap<Card>;
  private readonly byName: Multimap<Card>;
  private readonly byBlocker: Multimap<Card>;
  private readonly byIdempotencyKey: Multimap<Card>;
  private readonly byMilestone: MilestoneIndex;
  private readonly notBefore: Set<Card>;
  /** Built on first use: few boards refer to a card by its title. */
  private byTitle: Multimap<Card> | null;
  /** Counted, since a board with none can skip a look-up for each card. */
  private subtasks: number;
  private ordered: readonly Card[] | null = null;

  /** With a `base` it starts as a cheap copy of that, which is valid until the base changes. */
  constructor(
    private readonly familiesInOrder: () => Iterable<Family>,
    base?: CardSet,
  ) {
    this.waitingOnMail = new Set(base?.waitingOnMail);
    this.families = new Map(base?.families);
    this.byId = new Multimap(base?.byId);
    this.byName = new Multimap(base?.byName);
    this.byBlocker = new Multimap(base?.byBlocker);
    this.byIdempotencyKey = new Multimap(base?.byIdempotencyKey);
    this.byMilestone = new MilestoneIndex(
      (reference) => this.resolve(reference),
      base?.byMilestone,
    );
    this.notBefore = new Set(base?.notBefore);
    this.byTitle = base?.byTitle ? new Multimap(base.byTitle) : null;
    this.subtasks = base?.subtasks ?? 0;
  }

  get size(): number {
    return this.families.size;
  }

  replace(removed: readonly Family[], added: readonly Family[]): void {
    for (const family of removed) this.index(family, 'delete');
    for (const family of added) this.index(family, 'add');
    this.noteReplaced(removed, added);
  }

  /** As `replace`. Meanwhile only `get` is sound: it gives a card's old version or its new one. */
  *replacing(removed: readonly Family[], added: readonly Family[]): Work {
    const old = grouped(removed, ([{ id }]) => id);
    const takeOut = (id: string): void => {
      for (const family of old.get(id) ?? NONE) this.index(family, 'delete');
      old.delete(id);
    };
    yield* forEach(added, (family) => {
      if (old.size > 0) takeOut(family[0].id);
      this.index(family, 'add');
    });
    yield* forEach(old.keys(), takeOut);
    this.noteReplaced(removed, added);
  }

  private noteReplaced(removed: readonly Family[], added: readonly Family[]): void {
    this.ordered = null;
    if (!keepsNames(removed, added)) this.byMilestone.forgetResolved();
    this.version += 1;
    for (const listener of this.listeners) listener({ removed, added });
  }

  /** Feeds an index that is kept outside this set. */
  onDelta(listener: (delta: Delta) => void): void {
    this.listeners.push(listener);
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

  /** The card that a subtask is part of. The subtask itself may be new. */
  headOf(card: Card): Card | undefined {
    if (card.subtaskOf === null) return undefined;
    return this.families.get(card)?.[0] ?? this.get(card.subtaskOf);
  }

  subtasksOf(card: Card): readonly Card[] {
    if (this.subtasks === 0 || card.subtaskOf !== null) return NONE;
    return this.families.get(card)?.slice(1) ?? NONE;
  }

  withIdempotencyKey(key: string): Card | undefined {
    return this.byIdempotencyKey.get(key)[0];
  }

  /** The cards with exactly this id or, failing that, this alias or readable id. */
  withName(name: string): readonly Card[] {
    const direct = this.byId.get(name);
    if (direct.length > 0) return direct;
    const key = exactKey(name);
    const found = this.byId.get(key);
    return found.length > 0 ? found : this.byName.get(key);
  }

  /**
   * The cards that a reference stands for: an id, a name, a title or `<card>:<key>`, with or without
   * its `#`, quotes or brackets. Quotes put a title before a name that reads the same.
   */
  named(reference: string): readonly Card[] {
    const found = this.directlyNamed(reference);
    return found.length > 0
      ? found
      : this.subtasksNamed(reference, (each) => this.directlyNamed(each));
  }

  /** As `named`, and a verb also takes the start of an id, or the UUID that a name is the start of. */
  matching(reference: string): readonly Card[] {
    const find = (each: string): readonly Card[] => {
      const direct = this.directlyNamed(each);
      const shortUuid = direct.length === 0 ? UUID.exec(each)?.[1] : undefined;
      const named = shortUuid === undefined ? direct : this.withName(shortUuid.toLowerCase());
      const isExact = named.length > 0 && (each.startsWith('"') || this.withName(each).length > 0);
      const prefix = isExact ? null : idPrefix(bareReference(each));
      if (prefix === null) return named;
      return [...new Set([...named, ...this.all().filter(({ id }) => id.startsWith(prefix))])];
    };
    const found = find(reference);
    return found.length > 0 ? found : this.subtasksNamed(reference, find);
  }

  /** The one card that a reference stands for. */
  resolve(reference: string): Card | undefined {
    const named = this.named(reference);
    return named.length === 1 ? named[0] : undefined;
  }

  /** The cards with a blocker that reads like this card or one of its subtasks, resolved or not. */
  referringTo(card: Card): Set<Card> {
    const referring = new Set<Card>();
    for (const key of looseKeysOf(card))
      for (const each of this.byBlocker.get(key)) referring.add(each);
    return referring;
  }

  /** The cards that this one blocks. */
  dependentsOf(card: Card): Card[] {
    const candidates = this.referringTo(card);
    const head = this.headOf(card);
    for (const other of head ? this.referringTo(head) : NONE) candidates.add(other);
    return [...candidates].filter((other) =>
      other.blockedBy.some((reference) => this.resolve(reference) === card),
    );
  }

  /** The cards whose `Milestone` reads like this card, resolved or not. */
  namingAsMilestone(card: Card): Card[] {
    return this.byMilestone.naming((reference) => answersTo(card, reference));
  }

  milestoneOf(card: Card): Card | undefined {
    const reference = valueOf(card, 'milestone');
    return reference === null ? undefined : this.resolve(reference);
  }

  membersOf(milestone: Card): Members {
    return this.byMilestone.membersOf(milestone);
  }

  /** The ids, aliases and readable ids that several cards have. */
  sharedNames(): string[] {
    return [...this.byId.shared, ...this.byName.shared];
  }

  /** The cards that share this id, or this alias or readable id, if there are several. */
  sharing(name: string): readonly Card[] {
    return [this.byId.get(name), this.byName.get(name)].find(({ length }) => length > 1) ?? NONE;
  }

  /** The first `Not before` that is still ahead, when a status can change with no edit. */
  nextNotBefore(now: number): Instant {
    let next = Infinity;
    for (const card of this.notBefore) {
      const at = instantOf(card.notBefore ?? '');
      if (at > now && at < next) next = at;
    }
    return next;
  }

  /** As `named`, without `<card>:<key>`. The spelling that is closest to what was written wins. */
  private directlyNamed(reference: string): readonly Card[] {
    const isQuoted = reference.startsWith('"');
    const exact = isQuoted ? this.titled(reference.slice(1, -1)) : this.withName(reference);
    if (exact.length > 0) return exact;
    const bare = bareReference(reference);
    const names = reference.includes('#') ? [`#${bare}`, bare] : [bare, `#${bare}`];
    const named = names.map((name) => this.withName(name)).find(({ length }) => length > 0);
    if (named) return named;
    return this.titled(reference).length > 0 ? this.titled(reference) : this.titled(bare);
  }

  private subtasksNamed(reference: string, find: (card: string) => readonly Card[]): Card[] {
    const [, card, key] = SUBTASK_REFERENCE.exec(bareReference(reference)) ?? [];
    return (card === undefined ? NONE : find(card))
      .flatMap((head) => this.subtasksOf(head))
      .filter((subtask) => subtask.key === key?.toLowerCase());
  }

  private titled(title: string): readonly Card[] {
    if (!this.byTitle) {
      this.byTitle = new Multimap();
      for (const card of this.families.keys()) this.byTitle.add(card.title.toLowerCase(), card);
    }
    return this.byTitle.get(title.toLowerCase());
  }

  private index(family: Family, action: 'add' | 'delete'): void {
    this.subtasks += (family.length - 1) * (action === 'add' ? 1 : -1);
    for (const card of family) {
      if (action === 'add') this.families.set(card, family);
      else this.families.delete(card);
      this.byId[action](card.id.toLowerCase(), card);
      this.byTitle?.[action](card.title.toLowerCase(), card);
      if (card.alias !== null || card.name !== null) {
        const names = [card.alias, card.name].flatMap((name) => name ?? []).map(exactKey);
        for (const name of new Set(names)) this.byName[action](name, card);
      }
      for (const reference of card.blockedBy) this.byBlocker[action](looseKey(reference), card);
      if (card.idempotencyKey !== null) this.byIdempotencyKey[action](card.idempotencyKey, card);
      if (card.waitingOn.length > 0) this.waitingOnMail[action](card);
      if (card.notBefore !== null) this.notBefore[action](card);
      if (card.fields !== BLANK_CARD.fields) this.byMilestone.index(card, action);
    }
  }
}
