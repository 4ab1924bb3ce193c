// Moves a card to the lane and the group that it belongs in, in the shape that cards have there.
import type { Family } from '../../model/card.js';
import { LANE_KEY, laneCalled, laneField } from '../../model/lanes.js';
import { withOwnField } from '../../model/own-fields.js';
import { excerpt } from '../../model/text.js';
import { type Work } from '../../model/work.js';
import { firstLineIn, headingOf, textOf } from './blocks.js';
import { frameAt } from './card-forms.js';
import type { Catalog, Place } from './catalog.js';
import { saysOwnStatus } from './defined-lanes.js';
import type { DocumentSet } from './document-set.js';
import type { Document } from './document.js';
import { cardAlone } from './grouping.js';
import { type Destination, LaneChoice } from './lane-choice.js';
import { addGroup, addItems, addLane, addSections, lastItemIn } from './lane-edits.js';
import { ARCHIVE_FILE, type DocumentLane } from './lanes.js';
import { type Part, type Seat, levelOf, seatOf } from './part.js';
import { type Change, type Placer, type Plan, type Rewrite, conflictError } from './placer.js';
import { unframed } from './shapes/nested.js';
import { blankRow } from './shapes/rows.js';
import { readItemLine, skipSpaces } from './syntax.js';

function isCheckboxCard(part: Part | undefined): boolean {
  const block = part?.written ? part.blocks[0] : undefined;
  return block !== undefined && headingOf(block).hasBox;
}

/** Dedents an item that would otherwise nest under an item like `model`. */
function besideModel(text: string, model: string): string {
  const excess = skipSpaces(text) - skipSpaces(model);
  if (excess < 2) return text;
  const canMove = !new RegExp(String.raw`^(?! {${excess}})[ \t\u00a0]*\S`, 'm').test(text);
  return canMove ? text.replaceAll(new RegExp(`(?<![^\r\n]) {${excess}}`, 'g'), '') : text;
}

export class LanePlacer implements Placer {
  private readonly choice: LaneChoice;
  private readonly models = new Map<object, Part | undefined>();

  constructor(
    private readonly docs: DocumentSet,
    private readonly catalog: Catalog,
    private readonly conflicted: ReadonlyMap<Part, number>,
  ) {
    this.choice = new LaneChoice(docs.main, catalog.context.mapping, docs.options.defined ?? []);
  }

  plan({ before, after, lane, group }: Change, from: Place | null): Plan {
    const { main, archive } = this.docs;
    const old = from?.part;
    const was = old ? seatOf(old) : null;
    const target = this.choice.choose({
      before: before?.[0],
      after: after[0],
      from: was,
      lane,
      group,
      level: levelOf(old),
      holdsBoxes: old?.blocks.some((block) => headingOf(block).hasBox) ?? false,
    });
    const isInPlace = !!from && was?.lane === target.lane && was.group === target.group;
    const to = isInPlace ? from.document : target.lane === ARCHIVE_FILE ? archive : main;
    if (!isInPlace) this.requireOpenLane(to, target.lane);
    const model = isInPlace ? old : this.modelIn(to, target);
    const level = old ? levelOf(old) : this.levelOfNewCard(target, model);
    const seat: Seat = {
      lane: target.lane,
      group: target.group,
      table: level > 0 ? null : (model?.table ?? null),
    };
    const frame =
      level > 0 || seat.table
        ? ''
        : isInPlace
          ? frameAt(old?.blocks[0])
          : (target.group?.frame ?? '');
    // A row has no text that another table or a list could take over.
    const isAfresh = !old || old.table?.key !== seat.table?.key;
    const text = old && !isAfresh ? unframed(textOf(old.blocks), frameAt(old.blocks[0])) : null;
    const original = isInPlace && text !== null ? text : this.arriving(text, level, seat, model);
    const form = { seat, frame };
    const read = (written: string): Part | undefined => {
      const part = cardAlone(written, form, this.catalog.contextOf(to));
      // An unclosed fence must not move: a later card's fence could close it.
      const isOpen = !isInPlace && part?.notes.some(({ code }) => code === 'unclosed_block');
      return (level === 0 || level > target.lane.level) && !isOpen ? part : undefined;
    };
    const place = { to, isInPlace, form, isItem: level === 0 };
    return { ...place, after: this.withoutLaneSaidBy(seat, after), isAfresh, original, read };
  }

  /** Under its lane's heading a card needs no `Lane` field. */
  private withoutLaneSaidBy(seat: Seat, family: Family): Family {
    const [head, ...subtasks] = family;
    const lane = laneCalled(this.docs.options.defined ?? [], laneField(head) ?? '');
    if (!lane || !laneCalled([seat.lane], lane.name) || saysOwnStatus(seat)) return family;
    return [withOwnField(head, LANE_KEY, null), ...subtasks];
  }

  takeOut(document: Document, leaving: ReadonlySet<Part>): void {
    const { parts } = document;
    // Removing a card next to a checkbox that stays does not affect how the rest is parsed.
    const stays = (part: Part | undefined): boolean =>
      part !== undefined && !leaving.has(part) && isCheckboxCard(part);
    document.needsRegrouping ||= parts.some(
      (part, at) =>
        leaving.has(part) && (levelOf(part) > 0 || !(stays(parts[at - 1]) || stays(parts[at + 1]))),
    );
    document.remove(leaving, () => true);
  }

  *putIn(arrivals: readonly Rewrite[]): Work {
    const batches = new Map<object, { to: Document; seat: Seat; byLevel: Part[][] }>();
    for (const { to, part } of arrivals) {
      const seat = seatOf(part);
      if (!seat) throw new Error('a card was written for no lane');
      const batch = batches.get(seat.group ?? seat.lane) ?? { to, seat, byLevel: [] };
      batches.set(seat.group ?? seat.lane, batch);
      (batch.byLevel[levelOf(part)] ??= []).push(part);
    }
    const lanes = new Set(this.choice.madeLanes);
    for (const { to, seat, byLevel } of batches.values()) {
      if (lanes.delete(seat.lane)) addLane(to, seat.lane, this.docs.options.defined);
      if (seat.group && this.choice.madeGroups.includes(seat.group))
        addGroup(to, seat.group, seat.lane);
      const holder = seat.group && this.choice.emptiedGroups?.get(seat.group);
      if (holder) holder.group = seat.group;
      byLevel.forEach((parts, level) => {
        if (level > 0) addSections(to, seat, parts);
        else addItems(to, seat, parts, (part) => !this.conflicted.has(part));
      });
      yield;
    }
  }

  /** The card that one which arrives there will follow, or else the head of an empty table. */
  private modelIn(document: Document, target: Destination): Part | undefined {
    const key = target.group ?? target.lane;
    if (!this.models.has(key)) {
      this.models.set(
        key,
        document.parts[lastItemIn(document, target, (part) => !this.conflicted.has(part))],
      );
    }
    return this.models.get(key);
  }

  /** A new card is a heading where its neighbours are, or where all cards are. */
  private levelOfNewCard({ lane, group }: Destination, model: Part | undefined): number {
    if (model) return 0;
    const cards = this.docs.main.parts.filter(({ written }) => written);
    const neighbour = cards.findLast((part) => part.lane === lane && part.group === group);
    const level =
      levelOf(neighbour) || (cards.every((part) => levelOf(part) > 0) ? levelOf(cards[0]) : 0);
    const above = Math.max(lane.level, group?.level ?? 0);
    return level > above || level === 0 ? level : 0;
  }

  /** A moved card's text, or a new one's, in the style of the card that it will follow. */
  private arriving(
    text: string | null,
    level: number,
    { table }: Seat,
    model: Part | undefined,
  ): string {
    const { parts, habits } = this.docs.main;
    const { bullet, eol } = habits;
    if (level > 0 || table) return text ?? (table ? blankRow(table) : '#'.repeat(level)) + eol;
    const [block] = model?.blocks ?? [];
    const line = block ? unframed(firstLineIn(block), frameAt(block)) : '';
    if (text !== null) return besideModel(text, line);
    const isItem = (part: Part): boolean => !!part.written && levelOf(part) === 0;
    const box = parts.some(isCheckboxCard) || !parts.some(isItem) ? '[ ] ' : '';
    const item = readItemLine(line);
    if (!item) return `${bullet} ${box}${eol}`;
    const next = item.bullet.replace(/^\d{1,8}(?!\d)/, (number) => String(Number(number) + 1));
    return `${line.slice(0, item.bulletAt)}${next} ${box}${eol}`;
  }

  private requireOpenLane(document: Document, lane: DocumentLane): void {
    if (this.conflicted.size === 0) return;
    const first = document.parts.find((part) => part.lane === lane);
    const line = first && lane.level > 0 ? this.conflicted.get(first) : undefined;
    if (line !== undefined) throw conflictError(`the lane "${excerpt(lane.name)}"`, document, line);
  }
}
