// Reads all that has changed on the forge, and stores nothing.
import type { Card } from '../../model/card.js';
import { issueLine } from '../../model/issue-link.js';
import { isLive } from '../../model/offer.js';
import { excerpt } from '../../model/text.js';
import { type Issue, failedAs, unlessGone } from '../forge.js';
import type { Session } from '../part.js';
import { FactReader, NO_FACTS, hasLabel, versionOf } from './facts.js';
import { follows } from './linked-cards.js';
import type { Cursor, Facts, IssueRecords, Tracked } from './records.js';

/** A forge's times are in whole seconds, and a list can lag a moment behind a change. */
const OVERLAP_MS = 2000;
const PAGE = 50;

/**
 * `cards` reads only the issues whose cards ask for it, `changes` also those that the forge says
 * have changed, and `all` lists every labelled one, which alone shows that one has gone.
 */
export type Depth = 'cards' | 'changes' | 'all';

export interface Refresh {
  /** The issues that were read just now. */
  readonly fresh: ReadonlyMap<number, Facts>;
  readonly cursor: Cursor;
}

/** Whether the card has changed in a way that takes a fresh look at its issue. */
function asksForLook(card: Card, { facts, link }: Tracked): boolean {
  const accepted = issueLine(card, 'acceptedEdit');
  if (facts.fate !== null || !link) return false;
  const hasMoved =
    isLive(card) !== link.isCardOpen || (facts.state === 'open') !== link.isIssueOpen;
  return hasMoved || (accepted !== null && accepted === facts.waitingEdit);
}

export class Refresher {
  /** What the last refresh of `all` cost in requests, roughly. */
  fullCost: number = 1;
  private readonly reader: FactReader;
  /** What a refresh that failed had read, so that one which is longer than a rate limit can end. */
  private readonly unstored = new Map<number, Facts>();

  constructor(
    private readonly session: Session,
    private readonly label: string,
    private readonly records: IssueRecords,
  ) {
    this.reader = new FactReader(session, label);
  }

  async read(depth: Depth, cards: ReadonlyMap<number, Card>): Promise<Refresh> {
    const { records, label } = this;
    const { listed, cursor } = await this.list(depth);
    const fresh = new Map<number, Facts>();
    const numbers = new Set([...listed.keys(), ...records.all.keys(), ...cards.keys()]);
    for (const number of [...numbers].toSorted((a, b) => a - b)) {
      const [tracked, card, entry] = [
        records.all.get(number),
        cards.get(number),
        listed.get(number),
      ];
      const isTied = card !== undefined && follows(card);
      const isAsked = isTied && (tracked ? asksForLook(card, tracked) : isLive(card));
      if (entry) {
        const isOurs = tracked ?? (isTied || (entry.state === 'open' && hasLabel(entry, label)));
        // GitHub does not show in a list that one blocker was swapped for another, and a 304 is free.
        const mayDiffer = isAsked || (depth === 'all' && (entry.blockerCount ?? 0) > 0);
        if (!isOurs || (!mayDiffer && tracked?.facts.version === versionOf(entry, label))) continue;
      } else if (!isAsked && !(depth === 'all' && isExpected(tracked?.facts))) continue;
      fresh.set(number, await this.factsOf(number, entry, card, cursor));
    }
    const isOpen = await this.blockerStates(depth, fresh, listed, cards);
    if (depth === 'all') {
      const open = Object.values(isOpen).filter(Boolean);
      this.fullCost = Math.max(Math.ceil(listed.size / PAGE), 1) + open.length;
    }
    this.unstored.clear();
    return { fresh, cursor: { ...cursor, isOpen } };
  }

  private async list(depth: Depth): Promise<{ listed: Map<number, Issue>; cursor: Cursor }> {
    const { session, label } = this;
    const { forge } = session;
    const { cursor } = this.records;
    if (depth === 'cards' && cursor) return { listed: new Map(), cursor };
    const startedAt = session.now();
    const issues = [
      ...(cursor ? await forge.issues({ state: 'all', since: cursor.since }) : []),
      ...(depth === 'all' || !cursor ? await forge.issues({ state: 'open', label }) : []),
    ];
    const at = (forge.contact().forgeTime ?? session.now()) - (session.now() - startedAt);
    const since = Math.floor((at - OVERLAP_MS) / 1000) * 1000;
    return {
      listed: new Map(issues.map((issue) => [issue.number, issue])),
      cursor: { firstAt: at, isOpen: {}, ...cursor, since },
    };
  }

  private async factsOf(
    number: number,
    entry: Issue | undefined,
    card: Card | undefined,
    { firstAt, since }: Cursor,
  ): Promise<Facts> {
    const earlier = this.records.all.get(number)?.facts;
    const issue = entry ?? (await this.lookUp(number));
    if (typeof issue === 'string') return { ...(earlier ?? NO_FACTS), version: null, fate: issue };
    const kept = card ? undefined : this.unstored.get(number);
    if (kept?.version === versionOf(issue, this.label)) return kept;
    const knownUntil = earlier?.updatedAt ?? firstAt;
    const read = await this.reader.read({ issue, earlier, card, knownUntil });
    const facts = issue.updatedAt >= since ? { ...read, version: null } : read;
    this.unstored.set(number, facts);
    return facts;
  }

  /** The issue, or what became of it. */
  private async lookUp(number: number): Promise<Issue | string> {
    try {
      return await this.session.forge.issue(number);
    } catch (error) {
      if (!failedAs(error, 'gone', 'moved')) throw error;
      const { failure } = error;
      return failure.kind === 'moved'
        ? `was moved to ${excerpt(failure.to, 200)}`
        : 'was deleted, or is hidden from the token';
    }
  }

  private async blockerStates(
    depth: Depth,
    fresh: ReadonlyMap<number, Facts>,
    listed: ReadonlyMap<number, Issue>,
    cards: ReadonlyMap<number, Card>,
  ): Promise<Cursor['isOpen']> {
    const { all, cursor } = this.records;
    const factsOf = (number: number): Facts | undefined =>
      fresh.get(number) ?? all.get(number)?.facts;
    const blockers = [...new Set([...all.keys(), ...fresh.keys()])].flatMap((number) => {
      const facts = factsOf(number);
      return facts?.state === 'open' || cards.has(number) ? (facts?.blockers ?? []) : [];
    });
    const isOpen: Record<number, boolean> = {};
    for (const number of new Set(blockers)) {
      if (typeof number === 'string' || isExpected(factsOf(number))) continue;
      const known = cursor?.isOpen[number];
      const isKnown = known === false || (known && depth !== 'all');
      const entry = listed.get(number);
      if (entry) isOpen[number] = entry.state === 'open';
      else isOpen[number] = isKnown ? known : await this.holds(number);
    }
    return isOpen;
  }

  /** The number may be a pull request's. What cannot be read holds the card, as an open issue does. */
  private async holds(number: number): Promise<boolean> {
    const issue = await this.lookUp(number);
    if (typeof issue !== 'string') return issue.state === 'open';
    return (await unlessGone(this.session.forge.pull(number)))?.state !== 'merged';
  }
}

/** Whether a list of the open issues with the label should have it. */
function isExpected(facts: Facts | undefined): boolean {
  return facts?.state === 'open' && facts.isWanted && facts.fate === null;
}
