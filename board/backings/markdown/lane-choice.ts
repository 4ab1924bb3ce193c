// Chooses the lane and the group that a card belongs in.
import type { Card } from '../../model/card.js';
import { namesGroup } from '../../model/groups.js';
import { type Lane, laneAmong, laneCalled, laneField, laneKey } from '../../model/lanes.js';
import { type Stage, isClosed } from '../../model/status.js';
import { LANE_TITLES_BY_LANGUAGE } from '../../model/status-words.js';
import { wordsFor } from '../../model/vocabulary.js';
import { saysOwnStatus } from './defined-lanes.js';
import type { Document } from './document.js';
import { emptiedGroupsIn } from './emptied-groups.js';
import { LANE_TITLES } from './lane-edits.js';
import {
  ARCHIVE_FILE,
  type DocumentGroup,
  type DocumentLane,
  type LaneMapping,
  OUTSIDE,
} from './lanes.js';
import { namesakeOf } from './namesake.js';
import type { Part, Seat } from './part.js';
import { stageInLane } from './read-status.js';
import { isOwnId } from './titles.js';
import { stageMatches } from './write-status.js';

export interface Move {
  readonly before: Card | undefined;
  readonly after: Card;
  readonly from: Seat | null;
  /** The names of the lane and the group that were asked for. */
  readonly lane: string | undefined;
  readonly group: string | undefined;
  /** The level of the card's heading; 0 for any other card. */
  readonly level: number;
  readonly holdsBoxes: boolean;
}

export type Destination = Pick<Seat, 'lane' | 'group'>;

const GROUP_LEVEL = 2;

function isPaused(card: Card): boolean {
  return card.status === 'todo' && card.paused !== null;
}

function keepsState(before: Card | undefined, after: Card): boolean {
  if (before?.status !== after.status || before.archived !== after.archived) return false;
  return isPaused(before) === isPaused(after);
}

function canHold(lane: DocumentLane, { after, level }: Move): boolean {
  if (level > 0 && level <= lane.level) return false;
  if (after.archived || lane.stage === 'archived')
    return after.archived && lane.stage === 'archived';
  const marked = isClosed(after.status) && level === 0 ? after.status : undefined;
  return stageMatches(
    stageInLane(lane, { box: null, marked, written: after.status }),
    after,
    false,
  );
}

function outermost(group: DocumentGroup): DocumentGroup {
  return group.parent ? outermost(group.parent) : group;
}

function isOutside({ written, lane }: Part): boolean {
  return written !== null && lane?.level === 0;
}

/** Chooses for the cards of one write, and remembers what has to be added for them. */
export class LaneChoice {
  readonly madeLanes: DocumentLane[] = [];
  readonly madeGroups: DocumentGroup[] = [];
  /** Found on first use, which is the move of a card that has a group. */
  emptiedGroups: ReadonlyMap<DocumentGroup, Part> | undefined;

  constructor(
    private readonly main: Document,
    private readonly mapping: LaneMapping,
    /** The lanes of the workflow file. */
    private readonly defined: readonly Lane[],
  ) {}

  choose(move: Move): Destination {
    const { before, after } = move;
    const asked = this.named(move);
    if (asked) return asked;
    if (move.from && keepsState(before, after)) return move.from;
    if (after.archived) {
      if (move.from?.lane.stage === 'archived') return move.from;
      const archive = this.first('archived', move);
      return archive ? this.inLane(archive, move) : { lane: ARCHIVE_FILE, group: null };
    }
    const from = move.from?.lane.stage === 'archived' ? null : move.from;
    if (from && this.staysPut(from, move)) return from;
    const wanted = laneAmong(this.defined, after, move.lane, laneField(after));
    const goesToBlocked = isPaused(after) && this.first('paused', move);
    const stage = wanted?.stage ?? (goesToBlocked ? 'paused' : after.status);
    const mayStay = !wanted || before?.status === after.status;
    if (mayStay && from?.lane.stage === stage && from.lane.level > 0) return from;
    const isTopic = !from && move.group !== undefined && this.groupIn(null, move.group);
    const lane =
      isTopic && stage === 'todo'
        ? undefined
        : (this.first(stage, move, wanted) ?? this.make(stage, { ...move, from }, wanted));
    if (lane && lane === from?.lane) return from;
    return lane ? this.inLane(lane, move) : (from ?? this.outside(move));
  }

  /** A row says its own status. So does a box in a list whose author ticks boxes where they stand. */
  private staysPut(
    { lane, table }: Seat,
    { after: { status, id }, level, holdsBoxes }: Move,
  ): boolean {
    if (saysOwnStatus({ table })) return true;
    // In a lane, a heading with boxes under it would be their group.
    if (lane.level === 0 && level > 0 && !isOwnId(id) && holdsBoxes) return true;
    const isTicked = (part: Part): boolean => isOutside(part) && part.family?.[0].status === 'done';
    const hasTopics = this.main.laneMap.level === 0;
    return lane.level === 0 && hasTopics && (status === 'todo' || this.main.parts.some(isTicked));
  }

  private named(move: Move): Destination | undefined {
    const { lane: name, from } = move;
    if (name === undefined) return undefined;
    const wanted = laneCalled(this.defined, name);
    if (wanted && from && saysOwnStatus(from)) return undefined;
    const lanes = [...(from && from.lane.level > 0 ? [from.lane] : []), ...this.main.laneMap.lanes];
    const lane =
      lanes.find((each) => each.name === name && canHold(each, move)) ??
      lanes.find((each) => laneKey(each.name) === laneKey(name) && canHold(each, move));
    if (lane)
      return lane === from?.lane && move.group === undefined ? from : this.inLane(lane, move);
    if (wanted) return this.besideItsLike(wanted, move);
    if (from?.group?.name === name && from.lane.level === 0 && !move.after.archived) return from;
    const group = move.after.archived ? undefined : this.groupIn(null, name);
    return group?.lane ? { lane: group.lane, group } : undefined;
  }

  /** A card that keeps its status can leave its lane only for a heading, so that one is added. */
  private besideItsLike(wanted: Lane, move: Move): Destination | undefined {
    const { from, before, after } = move;
    if (!from || before?.status !== after.status || after.archived) return undefined;
    const level = this.main.laneMap.level || from.lane.level;
    if (level === 0 || (move.level > 0 && move.level <= level)) return undefined;
    return this.inLane(laneCalled(this.madeLanes, wanted.name) ?? this.add(wanted, level), move);
  }

  /** A group of this lane, or for null one that is in no lane. */
  private groupIn(lane: DocumentLane | null, name: string): DocumentGroup | undefined {
    const groups = [...this.main.laneMap.groups, ...this.madeGroups].filter((group) =>
      lane ? group.lane === lane : group.lane?.level === 0,
    );
    return (
      groups.find((group) => group.name === name) ??
      groups.find((group) => namesGroup(name, group.name))
    );
  }

  /** The groups that a card which is on the board can join. A heading no deeper than a group would end it. */
  private openGroups({ level }: Move): DocumentGroup[] {
    this.emptiedGroups ??= emptiedGroupsIn(this.main);
    return [...this.main.laneMap.groups, ...this.emptiedGroups.keys()].filter(
      (group) => level === 0 || (group.level > 0 && group.level < level),
    );
  }

  /** A card keeps its group if the lane has one of that name. */
  private inLane(lane: DocumentLane, move: Move): Destination {
    const { group: asked, from, before } = move;
    if (asked !== undefined && !before)
      return { lane, group: this.groupIn(lane, asked) ?? this.makeGroup(asked, lane) };
    const own = asked === undefined ? from?.group : { name: asked, parent: null };
    const groups = own ? this.openGroups(move).filter((group) => group.lane === lane) : [];
    return { lane, group: namesakeOf(own ?? null, groups) };
  }

  /** A new card goes where work is still open, and never into a finished phase. */
  private outside(move: Move): Destination {
    const { group: asked, before } = move;
    const cards = this.main.parts.filter(isOutside);
    const usual = cards.find(({ lane }) => lane?.stage === 'todo')?.lane ?? OUTSIDE.todo;
    if (asked !== undefined) {
      const group = before
        ? this.openGroups(move).find(({ name, lane }) => name === asked && lane?.level === 0)
        : (this.groupIn(null, asked) ?? this.makeGroup(asked, usual));
      if (group) return { lane: group.lane ?? usual, group };
    }
    const open = cards.filter(({ lane }) => lane === usual);
    const isOneList =
      open.length === cards.length && open.every(({ group }) => group === open[0]?.group);
    const isPhase = /\d/.test(open[0]?.group?.name ?? '');
    const beside =
      open.findLast(({ group }) => group === null) ??
      open.findLast(({ family }) => family?.[0].status === 'todo') ??
      open.findLast(({ family }) => family && !isClosed(family[0].status)) ??
      (isOneList && !isPhase ? open[0] : undefined) ??
      this.main.parts.findLast(({ table }) => table && cards.length === 0);
    return { lane: beside?.lane ?? usual, group: beside?.group ?? null };
  }

  /** Where each part of a document has lanes of its own, a card stays in its part. */
  private first(stage: Stage, move: Move, wanted?: Lane): DocumentLane | undefined {
    const { lanes, level } = this.main.laneMap;
    const { from } = move;
    const isInReach = (lane: DocumentLane): boolean => {
      if (!from || level > 0 || stage === 'archived' || lane.set < 0) return true;
      return from.lane.level > 0
        ? lane.set === from.lane.set
        : !from.group || outermost(from.group).level >= lane.level;
    };
    const isWanted = (lane: DocumentLane): boolean =>
      lane.stage === stage && (!wanted || laneKey(lane.name) === laneKey(wanted.name));
    const fitting = lanes.filter(
      (lane) => isWanted(lane) && canHold(lane, move) && isInReach(lane),
    );
    const placed = fitting.filter(({ isPlaced }) => isPlaced);
    return (
      placed.find(({ set }) => set === from?.lane.set) ??
      placed[0] ??
      fitting.find(() => stage !== 'triage') ??
      this.madeLanes.find(isWanted)
    );
  }

  /** No lane is planted among topics. There a card stays where it is, with a status line. */
  private make(stage: Stage, { from, level: own }: Move, wanted?: Lane): DocumentLane | undefined {
    const level =
      this.main.laneMap.level || (from && !from.lane.readsStatusLine ? from.lane.level : 0);
    if (level === 0 || (own > 0 && own <= level)) return undefined;
    if (wanted) return this.add(wanted, level);
    const isFree = (name: string): boolean => (this.mapping.get(laneKey(name)) ?? stage) === stage;
    const name =
      [this.titlesInItsLanguage()?.[stage] ?? [], LANE_TITLES[stage], wordsFor(stage)]
        .flat()
        .find(isFree) ?? `${LANE_TITLES[stage]} cards`;
    return this.add({ name, stage }, level);
  }

  private add({ name, stage }: Lane, level: number): DocumentLane {
    const lane = { name, stage, isPlaced: true, readsStatusLine: false, level, set: -1 };
    this.madeLanes.push(lane);
    return lane;
  }

  private titlesInItsLanguage(): Partial<Record<Stage, string>> | undefined {
    const keys = new Set(this.main.laneMap.lanes.map(({ name }) => laneKey(name)));
    return LANE_TITLES_BY_LANGUAGE.find(({ todo, running, done }) =>
      [todo, running, done].some((title) => title !== undefined && keys.has(laneKey(title))),
    );
  }

  private makeGroup(name: string, lane: DocumentLane): DocumentGroup {
    const peer = this.main.laneMap.groups.find(
      (group) => group.level > lane.level && group.lane?.level === lane.level && !group.parent,
    );
    const level = Math.min(peer?.level ?? Math.max(lane.level + 1, GROUP_LEVEL), 6);
    const group = { name, parent: null, lane, level, frame: '' };
    this.madeGroups.push(group);
    return group;
  }
}
