import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { visit } from '../data/loading.js';
import { NO_FILTERS, filtersOf, isFiltered } from '../data/place.js';
import { type BoardView, type State, update } from '../data/state.js';
import { POINTER_HANDLERS, onTileKey, putBack, tileNamed } from './carrying.js';
import { Lane } from './lane.js';

function Empty({ isSearching }: { isSearching: boolean }): JSX.Element {
  return isSearching ? (
    <div class="empty">
      <h2>No card matches</h2>
      <p>Try other words, or fewer filters.</p>
      <button onClick={() => visit(NO_FILTERS)}>Show all cards</button>
    </div>
  ) : (
    <div class="empty">
      <h2>No cards yet</h2>
      <p>Cards appear here as soon as they are written, on this page, in a shell or by hand.</p>
      <button class="primary" onClick={() => update({ dialog: { kind: 'create', lane: null } })}>
        Write the first card
      </button>
    </div>
  );
}

export function Board({ state, view }: { state: State; view: BoardView }): JSX.Element {
  const { place, moves, carried, shown } = state;
  // A card that changes lanes becomes another element, and the focus should go with it.
  const focused = document.activeElement?.closest<HTMLElement>('.tile')?.dataset['id'];
  useLayoutEffect(() => {
    if (focused === undefined || document.activeElement !== document.body) return;
    const tile = tileNamed(focused);
    if (!tile) return putBack();
    tile.focus({ preventScroll: true });
  });
  const filters = JSON.stringify(filtersOf(place));
  return (
    <main class="board" {...POINTER_HANDLERS} onPointerDown={putBack} onKeyDown={onTileKey}>
      <p id="tile-keys" hidden>
        Enter opens the card. Space picks it up.
      </p>
      {view.lanes.map((lane) => (
        <Lane key={lane.name} openId={shown?.task.id} {...{ lane, moves, carried, filters }} />
      ))}
      {view.lanes.every(({ total }) => total === 0) && <Empty isSearching={isFiltered(place)} />}
    </main>
  );
}
