// `wait`: lets a script go on once a card has reached a state, without polling.
import { WorkflowError } from '../model/errors.js';
import { excerpt } from '../model/text.js';
import { type Handler, awaitSignal } from './context.js';
import { findCard } from './find.js';
import { viewToRead } from './open-board.js';
import { presentCard } from './present.js';
import { withTimeLeft } from './timeout.js';
import { whereFilter } from './where.js';

/** A time that passes, as for `is:overdue`, sends no signal. */
const LONGEST_PAUSE_MS = 1000;

export const wait: Handler<'wait'> = (services, caller, { id, query, timeout }) =>
  withTimeLeft(services, caller, timeout, async (ms) => {
    const deadline = performance.now() + ms;
    for (let asker = caller; ; asker = { ...caller, warn(): void {} }) {
      // Half a save may lack the card, or the line that keeps it from matching.
      const view = await viewToRead(services, asker, { where: query }, { waitsOutHalfSave: true });
      const card = findCard(view, id);
      // A mistyped key is refused, since it would never match.
      if (whereFilter(view, query, 'refuse', 'all')(card)) return presentCard(view, card);
      const leftMs = deadline - performance.now();
      if (leftMs <= 0) {
        const message = `${card.id} did not match "${excerpt(query)}" within ${timeout} s`;
        throw new WorkflowError('timed_out', message, `Run \`why ${card.id}\` to see its state.`);
      }
      await awaitSignal(services, caller, view.board.changes, Math.min(leftMs, LONGEST_PAUSE_MS));
    }
  });
