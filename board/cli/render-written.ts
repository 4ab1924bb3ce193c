// One line for each card that a verb answers with: what was done, and where the card now is.
import { inertLine } from '../contract/printing.js';
import type { CardJson, CardResult } from '../contract/results.js';
import type { VerbName } from '../contract/verbs.js';
import { stageOf } from '../model/vocabulary.js';
import { statusWord } from './render-cards.js';

interface Call {
  readonly name: VerbName;
  /** The verb's word for what it did, such as `Moved`. */
  readonly action: string;
  readonly input: object;
}

/** The status, and the lane if its name says more. A lane such as Doing does where a place was asked for. */
function placeOf(card: CardJson, { input }: Call): string {
  const { lane } = card;
  const status = statusWord(card);
  if (lane === null || lane.toLowerCase() === status) return status;
  const isAskedFor = 'status' in input && input.status !== undefined;
  return isAskedFor || stageOf(lane) === undefined ? `${status}, in ${lane}` : status;
}

/** `complete` may leave a card short of done: in review, or with work that has yet to land. */
function actionOn({ landing, workflow_status: status }: CardJson, { name, action }: Call): string {
  if (name !== 'complete') return action;
  if (landing) return status === 'running' ? 'Submitted' : 'Approved';
  return status === 'review' ? 'Submitted' : action;
}

function lineOf(card: CardJson, call: Call): string {
  const goal = call.name === 'request-state' && card.request ? ` to ${card.request.state}` : '';
  const place = placeOf(card, call);
  return inertLine(`${actionOn(card, call)} ${card.id} (${place})${goal}: ${card.title}`);
}

export function renderWritten(call: Call, answer: CardJson | readonly CardResult[]): string[] {
  const results = 'id' in answer ? [{ card: answer }] : answer;
  if (results.length === 0) return ['There was no such card'];
  return results.flatMap((result) => ('card' in result ? lineOf(result.card, call) : []));
}
