// All that the page shows, as one value that is replaced whole.
import { useLayoutEffect, useReducer } from 'preact/hooks';
import type { Results, ShowJson } from '../../../contract/results.js';
import type { LaneJson, LanesJson, TileJson } from '../../../contract/view-results.js';
import type { CallError } from './api.js';
import { type Place, readPlace } from './place.js';

/** A lane with the part of its cards that starts at `offset`. */
export interface LaneWindow extends LaneJson {
  readonly offset: number;
}

export interface BoardView extends Omit<LanesJson, 'lanes'> {
  readonly lanes: readonly LaneWindow[];
}

/** A card on its way from one lane to another. */
export interface Move {
  readonly tile: TileJson;
  readonly from: string;
  readonly to: string;
}

export interface Toast {
  readonly message: string;
  readonly hint?: string;
  readonly isError: boolean;
  readonly action?: { readonly label: string; readonly run: () => void };
}

export interface State {
  readonly place: Place;
  readonly view: BoardView | null;
  /** Why the view may be out of date. */
  readonly outage: CallError | null;
  readonly warnings: readonly string[];
  readonly status: Results['status'] | null;
  /** The open card. It stays as last seen when it cannot be read, with what is being typed in it. */
  readonly shown: ShowJson | null;
  readonly showError: CallError | null;
  /** Picked up, by pointer or keyboard. */
  readonly carried: Move | null;
  /** Dropped, and not answered yet. */
  readonly moves: readonly Move[];
  readonly dialog: { kind: 'create'; lane: LaneJson | null } | { kind: 'help' | 'health' } | null;
  readonly toasts: readonly Toast[];
  /** For screen readers. */
  readonly announcement: string;
}

let state: State = {
  place: readPlace(),
  view: null,
  outage: null,
  warnings: [],
  status: null,
  shown: null,
  showError: null,
  carried: null,
  moves: [],
  dialog: null,
  toasts: [],
  announcement: '',
};
const listeners = new Set<() => void>();

export function current(): State {
  return state;
}

/** Known only for the cards that are on the page. */
export function titleOf(id: string): string | undefined {
  const tiles = state.view?.lanes.flatMap(({ cards }) => cards) ?? [];
  const known = [
    ...tiles,
    ...tiles.flatMap((tile) => tile.held_by),
    ...(state.shown?.subtasks ?? []),
  ];
  return known.find((card) => card.id === id)?.title ?? undefined;
}

export function update(change: Partial<State>): void {
  state = { ...state, ...change };
  for (const listener of listeners) listener();
}

export function useAppState(): State {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => {
    listeners.add(redraw);
    return () => void listeners.delete(redraw);
  }, [redraw]);
  return state;
}
