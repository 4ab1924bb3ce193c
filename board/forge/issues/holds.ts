// What keeps an issue's card from starting: links to other cards, or else a pause.
import type { Card, Pause } from '../../model/card.js';
import { issueLine } from '../../model/issue-link.js';
import { excerpt } from '../../model/text.js';
import { FORGE_ACTOR } from '../part.js';
import type { Cursor, Facts } from './records.js';

import { UNREAD } from './text.js';

const LEAD = 'its issue ';

export interface Graph {
  /** The id of the issue's card, if it has one on this board or gets one now. */
  idOf(number: number): string | undefined;
  factsOf(number: number): Facts | undefined;
  readonly isOpen: Cursor['isOpen'];
  readonly label: string;
}

export interface Holds {
  readonly blockedBy: readonly string[];
  readonly pause: Pause | null;
}

function waitsFor(graph: Graph, from: number, to: number): boolean {
  const reached = new Set([from]);
  for (const number of reached) {
    if (number === to) return true;
    for (const next of graph.factsOf(number)?.blockers ?? [])
      if (typeof next === 'number' && graph.idOf(next) !== undefined) reached.add(next);
  }
  return false;
}

/** A pause with an author is a question for a person, and `attention` lists it. */
function paused(rest: string, by: string | null = null): Pause {
  return { by, reason: excerpt(LEAD + rest, 300) };
}

export function holdsOf(graph: Graph, number: number, facts: Facts, card: Card): Holds {
  const blockedBy: string[] = [];
  const awaited: string[] = [];
  const looping: string[] = [];
  for (const blocker of facts.blockers) {
    if (typeof blocker === 'string') {
      awaited.push(blocker);
      continue;
    }
    const id = graph.idOf(blocker);
    // Every cycle has a link to a later issue, so leaving those out leaves no cycle on the board.
    const loops = id !== undefined && blocker > number && waitsFor(graph, blocker, number);
    if (id !== undefined && !loops) blockedBy.push(id);
    else if (graph.isOpen[blocker] ?? true) (loops ? looping : awaited).push(`#${blocker}`);
  }
  const hasText = facts.text !== null || (issueLine(card, 'revision') ?? UNREAD) !== UNREAD;
  const [pause = null] = [
    facts.fate !== null && paused(`${facts.fate}; unblock or cancel the card`, FORGE_ACTOR),
    !facts.isWanted && paused(`no longer has the label ${graph.label}`),
    !hasText && paused('may have been edited after it got the label'),
    looping.length > 0 && paused(`and ${looping.join(', ')} wait for each other`, FORGE_ACTOR),
    awaited.length > 0 && paused(`waits for ${awaited.join(', ')}`),
  ].filter((each) => each !== false);
  return { blockedBy, pause };
}

export function isOwnPause({ paused: pause }: Card): boolean {
  return (
    pause !== null &&
    [null, FORGE_ACTOR].includes(pause.by) &&
    pause.reason?.startsWith(LEAD) === true
  );
}
