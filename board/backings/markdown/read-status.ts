// Decides a card's stage from its lane, its box, its marks and its status line.
import type { Card } from '../../model/card.js';
import { isNothing } from '../../model/field-types.js';
import { LANE_KEY, type Lane, laneField, laneKey } from '../../model/lanes.js';
import { statusNamedBy } from '../../model/status-names.js';
import type { Stage } from '../../model/status.js';
import { excerpt } from '../../model/text.js';
import { lettersOf, stageOf } from '../../model/vocabulary.js';
import type { DocumentLane, LaneContext, LaneMapping } from './lanes.js';
import { laneNamedBy, statusWordOf } from './lane-words.js';
import { type Note, warning } from './notes.js';
import { type Item, type Outline, fieldsNamed } from './outline.js';
import { stageOfBox } from './shapes/boxes.js';
import { statusInBody } from './shapes/records.js';
import type { FirstLine } from './shapes/first-line.js';
import { stageOfEmoji } from './shapes/marks.js';

/** The one status word whose meaning depends on its file: beside `ready`, it is triage. */
export const DRAFT = 'draft';

/** The stage of a status word, which may have decoration, as in `✅ Done (in March)`. */
export function stageOfWord(word: string): Stage | undefined {
  if (word === '') return undefined;
  return (
    stageOf(word) ??
    statusNamedBy(word)?.stage ??
    (/\p{L}/u.test(word) ? undefined : stageOfEmoji(word))
  );
}

/** What the status line says. An unknown word counts as triage, where nothing picks the card up. */
export function writtenStage(outline: Outline, mapping?: LaneMapping): Stage | undefined {
  const field = outline.fields.find(({ name }) => name === 'status');
  if (!field) return stageOfWord(statusInBody(outline)?.value ?? '');
  if (isNothing(field.value)) return undefined;
  const isDraft = mapping?.has(DRAFT) && lettersOf(field.value) === DRAFT;
  return (isDraft ? mapping?.get(DRAFT) : stageOfWord(field.value)) ?? 'triage';
}

/** The lane of the workflow file that the status line names. Under a heading, that decides. */
export function laneInStatusLine(
  outline: Outline,
  lane: DocumentLane | null,
  { defined }: LaneContext,
): Lane | undefined {
  if (defined.length === 0 || lane?.readsStatusLine === false) return undefined;
  const word = fieldsNamed(outline, 'status')[0]?.value ?? '';
  return isNothing(word) ? undefined : laneNamedBy(defined, word, stageOfWord(word));
}

export function withStatusOf(outline: Outline, lane: Lane): Outline {
  const [line] = fieldsNamed(outline, 'status');
  const fields = outline.fields.map((field) =>
    field === line ? { ...field, value: statusWordOf(lane) } : field,
  );
  return { ...outline, fields };
}

/** What a card's box says, or else its marks. */
export function markedStage(item: Item | null, { marks }: FirstLine): Stage | undefined {
  return stageOfBox(item?.head.box ?? null) ?? marks.stage;
}

/** What a card's own lines say of its status. */
export interface StatusSigns {
  readonly box: string | null;
  /** By its box or its marks. */
  readonly marked: Stage | undefined;
  readonly written: Stage | undefined;
}

export function statusSignsOf(
  item: Item | null,
  first: FirstLine,
  outline: Outline,
  { mapping }: LaneContext,
): StatusSigns {
  return {
    box: item?.head.box ?? null,
    marked: markedStage(item, first),
    written: writtenStage(outline, mapping),
  };
}

/** `lane` is null in the sections layout. */
export function stageInLane(
  lane: DocumentLane | null,
  { box, marked, written }: StatusSigns,
): Stage {
  if (!lane) return written ?? marked ?? 'todo';
  if (marked === 'done') return marked;
  // Beside a status line, an emoji such as 🔄 is more likely an ornament.
  const isOrnament = box === null && marked === 'running' && written !== undefined;
  const own = box === '-' ? (lane.dash ?? marked) : isOrnament ? undefined : marked;
  if (lane.readsStatusLine && (!lane.isPlaced || lane.stage === 'archived')) {
    // An unticked box is never done by a guess.
    const isDoubted =
      box !== null && !lane.isPlaced && (lane.stage === 'done' || lane.stage === 'cancelled');
    return (
      (own === 'todo' ? undefined : own) ??
      written ??
      (isDoubted || own === 'todo' ? 'todo' : lane.stage)
    );
  }
  // Some tools write `[-]` for work under way.
  const isDropped = own === 'cancelled' && lane.stage !== 'done' && lane.stage !== 'running';
  return isDropped ? own : ((lane.readsStatusLine ? written : undefined) ?? lane.stage);
}

export function noteOverruledStatus(outline: Outline, stage: Stage, notes: Note[]): void {
  const [field] = fieldsNamed(outline, 'status');
  const written = field && stageOfWord(field.value);
  if (!written || written === stage || (written === 'todo' && stage === 'paused')) return;
  const message = `this line says "${excerpt(field.value)}", and the card is ${stage} by its lane and box; move the card or remove the line`;
  notes.push(warning('overruled_status', message, outline.region.offset + field.at));
}

export function noteOverruledLane(
  outline: Outline,
  card: Card,
  { name }: Lane,
  notes: Note[],
): void {
  const [field, [line]] = [laneField(card), fieldsNamed(outline, 'status')];
  if (field === undefined || laneKey(field) === laneKey(name)) return;
  const message = `this line puts the card in ${name}, and outranks "${LANE_KEY}: ${excerpt(field)}"; change or remove one of them`;
  notes.push(warning('overruled_lane', message, outline.region.offset + (line?.at ?? 0)));
}
