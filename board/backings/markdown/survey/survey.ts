// Reads a document of the lanes layout as a whole, and says what each of its blocks is: a lane, a
// group, a card or prose.
import { type StatusName, statusNamedBy } from '../../../model/status-names.js';
import { type Block, firstLineIn, headingOf, linesOf } from '../blocks.js';
import {
  ARCHIVE_FILE,
  type DocumentGroup,
  type DocumentLane,
  type LaneContext,
  type LaneMap,
  OUTSIDE,
} from '../lanes.js';
import type { Note } from '../notes.js';
import type { Seat } from '../part.js';
import type { GuessedKind, LayoutOptions } from '../settings.js';
import { calloutTitle, frameOf } from '../shapes/nested.js';
import { type Table, cellTexts, hasColumn } from '../shapes/tables.js';
import { type Range, indentOf } from '../syntax.js';
import { asLane, findLanes } from './find-lanes.js';
import {
  GROUP_MARK,
  cardsInLane,
  emptyNamesakes,
  groupNameIn,
  isWrittenHeading,
} from './heading-cards.js';
import { HEAD_ROWS, type Kinds, columnsAt, kindsOf } from './kinds.js';
import { isGuidance, isLaneBullet, isLegend, looksLikeTasks } from './lists.js';
import { isPlaceholder } from './names.js';
import {
  type List,
  type Section,
  countIn,
  hasId,
  isWritten,
  labelOf,
  nameOf,
  sectionsOf,
  titleOf,
  within,
} from './sections.js';
import { noteOnDropped, noteOnLane, noteOnList, noteOnSection, noteOnTable } from './unread.js';

export interface Survey extends LaneMap {
  /** The seat that begins at each block where it changes. */
  readonly seats: ReadonlyMap<Block, Seat>;
  /** Whether a block starts a card. One that is not here does so if it is a checkbox. */
  readonly roles: ReadonlyMap<Block, boolean>;
  readonly notes: ReadonlyMap<Block, Note>;
  readonly guessed: readonly GuessedKind[];
  /** The empty headings that would be cards, if another lane had no group of that name. */
  readonly namesakes: ReadonlySet<Block>;
  /** Whether it rests on names and checkboxes alone, so that moving or ticking one cannot change it. */
  readonly isFirm: boolean;
}

/** Where a section's cards are, and what is known there. */
interface Scope {
  readonly lane: DocumentLane;
  readonly group: DocumentGroup | null;
  readonly headingCards: ReadonlySet<Section>;
}

/** What is blocked or dropped must not start, though a group's name alone never cancels a card. */
function outsideFor(name: StatusName | null, isLabel: boolean = false): DocumentLane | undefined {
  const { stage, weight } = name ?? {};
  if (stage === 'paused') return OUTSIDE.paused;
  if (stage === 'cancelled' || stage === 'archived') return OUTSIDE.triage;
  if (stage === 'done' && (weight === 'sure' || !isLabel)) return OUTSIDE.done;
  return stage === 'running' && weight === 'sure' ? OUTSIDE.running : undefined;
}

class Surveyor {
  readonly seats = new Map<Block, Seat>();
  readonly roles = new Map<Block, boolean>();
  readonly notes = new Map<Block, Note>();
  readonly groups: DocumentGroup[] = [];
  readonly namesakes = new Set<Block>();
  private readonly emptyGroups: ReadonlySet<Section>;
  private readonly title: Section | undefined;
  private readonly statusCells: (() => string[])[] = [];
  private readonly hasBoxes: boolean;
  private readonly hasLists: boolean;

  constructor(
    private readonly blocks: readonly Block[],
    root: Section,
    private readonly found: {
      lanes: ReadonlyMap<Section, DocumentLane>;
      isBoard: boolean;
      kinds: Kinds;
    },
    private readonly context: LaneContext & Pick<LayoutOptions, 'cards'>,
  ) {
    this.title = titleOf(root);
    this.emptyGroups = emptyNamesakes([...found.lanes.keys()], { blocks, shapes: context.shapes });
    this.hasBoxes = countIn(root, 'boxes') > 0;
    this.hasLists =
      this.hasBoxes ||
      countIn(root, 'plain') > 0 ||
      [...found.lanes.keys()].some(({ children }) => children.length > 0);
  }

  visit(section: Section, around: Scope): void {
    const { heading, start } = section;
    const first = this.blocks[start];
    const isCard =
      !this.found.lanes.has(section) &&
      (around.headingCards.has(section) || isWrittenHeading(section));
    const scope = isCard ? around : this.scopeOf(section, around);
    const seat = { lane: scope.lane, group: scope.group, table: null };
    if (first) this.seats.set(first, seat);
    if (isCard) return this.takeHeading(section);
    for (const list of section.lists) this.readList(list, section, seat);
    for (const table of section.tables) this.readTable(table, seat);
    for (const child of section.children) this.visit(child, scope);
    const note = heading && !this.notes.has(heading) && this.noteOn(section);
    if (heading && note) this.notes.set(heading, note);
  }

  /** A heading with an id is a card even under another card. */
  private takeHeading(section: Section): void {
    for (const each of within(section)) {
      const isCard = each === section || hasId(each, this.context.shapes);
      if (isCard && each.heading) this.roles.set(each.heading, true);
    }
  }

  /** In a board with no list at all, the bare lines under a lane may be its tasks. */
  private noteOn(section: Section): Note | null {
    const isLane = this.found.lanes.has(section);
    return isLane && this.hasLists ? null : noteOnSection(section, this.context.shapes, isLane);
  }

  private scopeOf(section: Section, around: Scope): Scope {
    const { heading } = section;
    const { shapes, cards, isArchive } = this.context;
    const lane = this.found.lanes.get(section);
    if (lane) {
      const note =
        !lane.isPlaced &&
        countIn(section, 'openBoxes') + countIn(section, 'plain') + section.children.length > 0;
      if (heading && note) this.notes.set(heading, noteOnLane(lane));
      const takesHeadings =
        (cards ?? 'headings') === 'headings' &&
        (lane.isPlaced || !this.hasBoxes || this.context.isObsidian || cards);
      const inLane = cardsInLane(
        section,
        { blocks: this.blocks, shapes },
        this.found.kinds.guessed.has('headings'),
      );
      const headingCards = new Set(
        inLane.filter((each) => takesHeadings || (!cards && hasId(each, shapes))),
      );
      for (const each of this.emptyGroups)
        if (headingCards.delete(each) && each.heading) this.namesakes.add(each.heading);
      return { lane, group: null, headingCards };
    }
    if (!heading || isArchive)
      return section.parent && !heading ? { ...around, lane: OUTSIDE.todo, group: null } : around;
    const inner =
      around.lane.level > 0 || section === this.title
        ? around.lane
        : this.outsideUnder(heading, around.lane);
    if (
      inner === OUTSIDE.triage &&
      inner !== around.lane &&
      countIn(section, 'openBoxes') + countIn(section, 'plain') > 0
    )
      this.notes.set(heading, noteOnDropped(nameOf(section)));
    const group =
      section === this.title
        ? null
        : this.newGroup(
            { name: nameOf(section), lane: inner, level: heading.level, frame: '' },
            around.group,
          );
    return { ...around, lane: inner, group };
  }

  /** A group that names a status, or is marked as done, passes that on to its cards. */
  private outsideUnder(heading: Block, around: DocumentLane): DocumentLane {
    const { name } = asLane(heading);
    const isMarked = !name && headingOf(heading).marked === 'done';
    return isMarked ? OUTSIDE.done : (outsideFor(name) ?? around);
  }

  private newGroup(
    own: Omit<DocumentGroup, 'parent'>,
    parent: DocumentGroup | null,
  ): DocumentGroup {
    const group = { ...own, name: groupNameIn(own.name), parent };
    this.groups.push(group);
    return group;
  }

  private takesPlain(list: List, section: Section, { lane }: Seat): boolean {
    const { cards, isArchive, isObsidian } = this.context;
    if (isArchive || cards) return isArchive || cards === 'items';
    const { kinds, isBoard } = this.found;
    if (lane.level > 0 && isObsidian) return true;
    if (kinds.guessed.has('numbers') || isGuidance(this.blocks, list, section, this.title))
      return false;
    // Bullets that stand apart from the checkboxes of their section only explain them.
    if (list.boxes === 0 && list.written === 0 && section.lists.some(({ boxes }) => boxes > 0))
      return false;
    if (kinds.guessed.has('items')) return !isBoard || lane.level > 0;
    const isSure = statusNamedBy(lane.name)?.weight === 'sure';
    return lane.isPlaced && (isBoard || isSure || !this.hasBoxes);
  }

  private readList(list: List, section: Section, around: Seat): void {
    const { blocks } = this;
    const { cards } = this.context;
    const takesBoxes = cards !== 'headings' && cards !== 'rows' && !isLegend(blocks, list, section);
    const isNested = (at: number): boolean =>
      blocks[at]?.isInner === true && blocks[at]?.kind === 'item';
    const isAllBoxes = list.boxes === list.end - list.start && !isNested(list.start);
    if (isAllBoxes && takesBoxes) return;
    const takesPlain = list.plain > 0 && this.takesPlain(list, section, around);
    const seat = this.seatOfList(list, section, around);
    /** The bullets that hold the current item, outermost first. */
    const open: { depth: number; seat: Seat }[] = [];
    let unread: Block | undefined;
    let isInCard = false;
    for (
      let at = list.start, block = blocks[at];
      block && at < list.end;
      block = blocks[(at += 1)]
    ) {
      if (block.kind !== 'item' || (block.isInner && isInCard)) continue;
      const depth = block.isInner ? indentOf(frameOf(firstLineIn(block)).replaceAll('>', ' ')) : -1;
      while ((open.at(-1)?.depth ?? -2) >= depth) open.pop();
      const { hasBox, bare } = headingOf(block);
      const isPlainCard =
        !block.isInner &&
        (takesPlain || this.found.kinds.numbered.has(block)) &&
        !isPlaceholder(bare) &&
        !isLaneBullet(block) &&
        !GROUP_MARK.test(bare);
      const isCard = (hasBox ? takesBoxes : isPlainCard) || isWritten(block);
      if (!block.isInner) isInCard = isCard;
      let own = open.at(-1)?.seat ?? seat;
      const inside = blocks[at + 1];
      const frame = inside && isNested(at + 1) ? frameOf(firstLineIn(inside)) : '';
      if (!isCard && indentOf(frame.replaceAll('>', ' ')) > Math.max(depth, 0)) {
        own = {
          ...own,
          group: this.newGroup({ name: bare, lane: own.lane, level: 0, frame }, own.group),
        };
        open.push({ depth, seat: own });
      } else if (
        !isCard &&
        (hasBox || (!block.isInner && !isPlaceholder(bare) && !GROUP_MARK.test(bare)))
      )
        unread ??= block;
      this.seats.set(block, own);
      this.roles.set(block, isCard);
    }
    this.resume(list.end, around);
    if (!unread || isLegend(blocks, list, section)) return;
    const isReported =
      !isGuidance(blocks, list, section, this.title) && looksLikeTasks(blocks, list, section);
    this.notes.set(
      unread,
      noteOnList(
        unread,
        list,
        isReported || headingOf(unread).hasBox || isLaneBullet(unread),
        cards,
      ),
    );
  }

  /** A callout is a group, and a line such as `Done:` gives the items under it their status. */
  private seatOfList(list: List, section: Section, around: Seat): Seat {
    const [callout, first] = [this.blocks[list.start - 1], this.blocks[list.start]];
    if (callout && first && section.callouts.includes(list.start - 1)) {
      const own = {
        name: calloutTitle(firstLineIn(callout)),
        lane: around.lane,
        level: 0,
        frame: frameOf(firstLineIn(first)),
      };
      const seat = { ...around, group: this.newGroup(own, around.group) };
      this.seats.set(callout, seat);
      return seat;
    }
    const name =
      around.lane.level === 0 && !this.context.isArchive
        ? statusNamedBy(labelOf(this.blocks, list))
        : null;
    const isTodo = name?.stage === 'todo' && name.weight === 'sure';
    const lane = isTodo ? OUTSIDE.todo : outsideFor(name, true);
    return lane ? { ...around, lane } : around;
  }

  private readTable(range: Range, around: Seat): void {
    const { blocks } = this;
    const found = columnsAt(blocks, range, this.context.mapping);
    const head = blocks[range.start];
    if (!head) return;
    const { cards } = this.context;
    const hasStatus = !!found && hasColumn(found, 'status');
    const isInLane =
      around.lane.isPlaced && !!found?.namesTasks && !cards && (hasStatus || !this.hasBoxes);
    const rows = blocks.slice(range.start + HEAD_ROWS, range.end);
    const isRead =
      isInLane || cards === 'rows' || (hasStatus && this.found.kinds.guessed.has('rows'));
    if (!found || !isRead) {
      const note = noteOnTable(
        linesOf(blocks.slice(range.start, range.start + HEAD_ROWS + 1)),
        hasStatus ||
          (!!found?.namesTasks &&
            !this.hasLists &&
            this.found.kinds.guessed.size <= 1 &&
            this.found.kinds.headings.size === 0),
      );
      if (note) this.notes.set(head, note);
      return;
    }
    const { columns } = found;
    const [status, title] = ['status', 'title'].map((wanted) =>
      columns.findIndex(({ role }) => role === wanted),
    );
    this.statusCells.push(() =>
      rows.flatMap((row) => cellTexts(firstLineIn(row))[status ?? -1] || []),
    );
    const table: Table = {
      key: JSON.stringify(columns),
      columns,
      statusCells: () => this.statusCells.flatMap((read) => read()),
    };
    this.seats.set(head, { ...around, table });
    for (const row of rows)
      this.roles.set(row, !isPlaceholder(cellTexts(firstLineIn(row))[title ?? -1] ?? ''));
    this.resume(range.end, around);
  }

  private resume(at: number, seat: Seat): void {
    const block = this.blocks[at];
    if (block && !this.seats.has(block)) this.seats.set(block, seat);
  }
}

const KIRO_SAMPLE = 40;

/** Kiro numbers its tasks inside their checkboxes. */
function isKiro(blocks: readonly Block[]): boolean {
  const first = blocks.findIndex((block) => block.kind === 'item' && headingOf(block).hasBox);
  return blocks.slice(first, first + KIRO_SAMPLE).some((block) => {
    const { hasBox, text } = headingOf(block);
    return hasBox && /^\d\. /.test(text);
  });
}

export function surveyOf(
  blocks: readonly Block[],
  context: LaneContext,
  settings: LayoutOptions,
): Survey {
  const root = sectionsOf(blocks);
  const { shapes, isArchive } = context;
  const { cards, reads, groups } = isArchive ? ({} as LayoutOptions) : settings;
  const { lanes, level } = findLanes(blocks, root, context, groups);
  const isBoard = level > 0;
  const kinds = kindsOf(
    { blocks, shapes, root, lanes, isBoard, mapping: context.mapping },
    cards,
    isArchive ? ['headings'] : reads,
  );
  // Beside a numbered plan, a few headings such as `Implemented` only take stock.
  if (kinds.guessed.has('numbers')) lanes.clear();
  const surveyor = new Surveyor(blocks, root, { lanes, isBoard, kinds }, { ...context, cards });
  const lane = isArchive ? ARCHIVE_FILE : isKiro(blocks) ? OUTSIDE.kiro : OUTSIDE.todo;
  surveyor.visit(root, { lane, group: null, headingCards: kinds.headings });
  const { seats, roles, notes } = surveyor;
  const all = [...lanes.values()];
  const isFirm =
    roles.size === 0 &&
    all.every(({ isPlaced }) => isPlaced) &&
    (isBoard ? surveyor.groups.length === 0 : all.length === 0);
  return {
    lanes: all,
    groups: surveyor.groups,
    level,
    seats,
    roles,
    notes,
    guessed: [...kinds.guessed],
    namesakes: surveyor.namesakes,
    isFirm,
  };
}
