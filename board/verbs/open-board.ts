// Gets a board ready for a verb: expired claims returned, and the last save read.
import type { HeldBoard } from '../held/held-board.js';
import { WorkflowError, messageOf } from '../model/errors.js';
import { describeProblem } from '../model/problems.js';
import { type Caller, type Services, type View, boardOf, viewOf } from './context.js';
import { returnExpiredClaims } from './write/claims.js';

export async function openBoard(services: Services, caller: Caller): Promise<HeldBoard> {
  const board = boardOf(services, caller);
  await returnExpiredClaims(services, board).catch((error: unknown) =>
    caller.warn(`an expired claim could not be returned: ${messageOf(error)}`),
  );
  return board;
}

export async function viewToRead(
  services: Services,
  caller: Caller,
  { mine = false, where }: { mine?: boolean; where?: string },
  { waitsOutHalfSave = false }: { waitsOutHalfSave?: boolean } = {},
): Promise<View> {
  const actor = mine || where !== undefined ? await caller.actor() : '';
  const board = await openBoard(services, caller);
  await board.readyToRead();
  if (waitsOutHalfSave && board.backing.unsteadyFor() > 0) await board.steadyToRead();
  const outage = board.backing.loadError();
  // With no earlier text to go by, an empty answer would pass for an empty board.
  if (outage && board.cards.size === 0) {
    const message = describeProblem(outage);
    throw new WorkflowError('board_unreadable', message, 'Nothing can be read until then.');
  }
  return { ...viewOf(services, board), actor, zone: caller.zone, warn: caller.warn };
}
