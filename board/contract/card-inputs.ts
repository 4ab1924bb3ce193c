// The parameters that verbs on cards share.
import { line } from './inputs.js';
import { optional } from './verb-spec.js';

export const id = line.describe('a card: its id, the start of it, its readable id or <card>:c2');

/** For every verb that writes a card. */
export const guard = {
  if_revision: optional(line, 'refuse unless the card still has this revision'),
};
