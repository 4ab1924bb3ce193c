// Reads the board into the state. One load runs at a time, so no answer overtakes a later one.
import type { CardJson } from '../../../contract/results.js';
import { type Titled, pairRetitled } from '../../../model/retitled.js';
import { CallError, call } from './api.js';
import { handOverDrafts } from './drafts.js';
import { NO_FILTERS, type Place, filtersOf, writePlace } from './place.js';
import { type LaneWindow, type State, current, titleOf, update } from './state.js';

/** How many cards of a lane are on the page at once. */
export const WINDOW = 60;
const DERIVED_ID = /^t_[\da-f]{12}$/;

/** Where each lane that has been scrolled wants its window. */
const offsets = new Map<string, number>();
const due = new Map<string, Promise<void>>();
let last: Promise<void> = Promise.resolve();

/** Asking for a load that has not begun yet adds nothing. An answer for an earlier place is dropped. */
function schedule(key: string, load: (place: Place) => Promise<Partial<State>>): Promise<void> {
  const waiting = due.get(key);
  if (waiting) return waiting;
  last = last.then(async () => {
    due.delete(key);
    const { place } = current();
    const change = await load(place).catch((error: unknown) => ({ outage: CallError.of(error) }));
    if (current().place === place) update(change);
  });
  due.set(key, last);
  return last;
}

async function readWindow(place: Place, lane: LaneWindow): Promise<LaneWindow> {
  const offset = Math.max(0, Math.min(offsets.get(lane.name) ?? 0, lane.total - WINDOW));
  if (offset === lane.offset) return lane;
  const input = { ...filtersOf(place), lane: lane.name, offset, limit: WINDOW };
  const { lanes } = await call('board', input, place);
  return { ...lane, ...lanes[0], offset };
}

async function readLanes(place: Place): Promise<Partial<State>> {
  let warnings: string[] = [];
  const options = { ...place, onWarnings: (lines: string[]): void => void (warnings = lines) };
  const board = await call('board', { ...filtersOf(place), limit: WINDOW }, options);
  const lanes = await Promise.all(
    board.lanes.map((lane) => readWindow(place, { ...lane, offset: 0 })),
  );
  // From here on the page names its board, so that `boards switch` does not swap it for another.
  const named = place.board === null ? { ...place, board: board.board } : place;
  return { place: named, view: { ...board, lanes }, warnings, outage: null };
}

async function readCard(place: Place, id: string | null): Promise<Partial<State>> {
  if (id === null) return {};
  return call('show', { id }, place).then(
    (shown) => ({ shown, showError: null }),
    (error: unknown) => ({ showError: CallError.of(error) }),
  );
}

/** A card with no written id gets another when it is retitled by hand: a like one, new on its line. */
function successorOfShown(view: State['view'] | undefined): string | null {
  const old = current().shown?.task;
  if (!old) return null;
  const inItsPlace = (view?.lanes.flatMap(({ cards }) => cards) ?? []).filter(
    ({ id, source }) =>
      DERIVED_ID.test(id) &&
      source.path === old.source.path &&
      source.line === old.source.line &&
      titleOf(id) === undefined,
  );
  const titled = ({ id, title }: CardJson): Titled => ({ id, title, subtaskOf: null });
  const heir =
    DERIVED_ID.test(old.id) && pairRetitled([titled(old)], inItsPlace.map(titled)).get(old.id);
  if (!heir) return null;
  handOverDrafts(old.id, heir);
  writePlace({ ...current().place, card: heir });
  return heir;
}

/** Settles once the page shows the board as it was at this call, or why it cannot. */
export function reload(): Promise<void> {
  return schedule('all', async (place) => {
    const id = current().shown?.task.id ?? place.card;
    const [lanes, card] = await Promise.all([readLanes(place), readCard(place, id)]);
    const heir = card.showError?.code === 'not_found' ? successorOfShown(lanes.view) : null;
    return { ...lanes, ...card, ...(await readCard(place, heir)) };
  });
}

export function scrollLane(name: string, offset: number): void {
  offsets.set(name, offset);
  void schedule(`lane ${name}`, async (place) => {
    const { view } = current();
    if (!view) return {};
    const lanes = await Promise.all(
      view.lanes.map(async (lane) => (lane.name === name ? readWindow(place, lane) : lane)),
    );
    return { view: { ...view, lanes } };
  });
}

export function visit(change: Partial<Place>): void {
  const place = { ...current().place, ...change };
  if (Object.keys(change).some((key) => key !== 'card')) offsets.clear();
  writePlace({ ...place, card: place.card && (current().shown?.task.id ?? place.card) });
  update({ place });
  void reload();
}

export function openCard(card: string | null): void {
  if (card === (current().shown?.task.id ?? current().place.card)) return;
  update({ shown: null, showError: null });
  visit({ card });
}

export function switchBoard(board: string): void {
  update({ view: null, shown: null, showError: null, warnings: [], toasts: [], outage: null });
  visit({ ...NO_FILTERS, board, card: null });
}
