// The mail's part in findings: replies that have not come, and dead letters.
import type { Instant } from '../model/card.js';
import { type Delivery, type Message, causeOfDeath } from '../model/mail.js';
import { excerpt } from '../model/text.js';
import type { Wait } from '../model/waits.js';
import type { LocalState } from '../state/local-state.js';
import type { WaitingCards } from './waiting-cards.js';

const MOST_OF_A_KIND = 100;
const EVENTS_SEARCHED = 20;

interface Waiter {
  readonly card: string;
  readonly since: () => Instant | null;
}

function waitersByMessage(boards: readonly WaitingCards[]): Map<string, Waiter> {
  const waiters = new Map<string, Waiter>();
  for (const each of boards) {
    for (const { id: card, waitingOn } of each.cards()) {
      const since = (): Instant | null =>
        each.board.runs.eventsOf(card, EVENTS_SEARCHED).findLast(({ kind }) => kind === 'blocked')
          ?.at ?? null;
      for (const id of waitingOn.map((own) => own.toLowerCase())) {
        if (!waiters.has(id)) waiters.set(id, { card, since });
      }
    }
  }
  return waiters;
}

function described({ sender, address, subject, body }: Message): string {
  return `"${excerpt(subject ?? body)}" from ${sender} to ${address}`;
}

function replyWait(id: string, message: Message | undefined, waiter: Waiter | undefined): Wait {
  const cause = message
    ? `${described(message)} has no reply${waiter ? `, and ${waiter.card} waits for one` : ''}`
    : `${waiter?.card} waits on a message that this home does not have`;
  const withoutOne = waiter
    ? `\`unblock ${waiter.card}\` to go on without a reply`
    : `\`supercode message ack ${id}\` as its sender to give up on one`;
  const step = message
    ? `\`supercode message reply ${id} TEXT\` as its recipient, or ${withoutOne}`
    : withoutOne;
  const since =
    message?.kind === 'request' ? Math.floor(message.createdAt / 1000) : waiter?.since();
  return { kind: 'reply_waiting', subject: id, message: `${cause}. Run ${step}`, since };
}

function deadLetter(delivery: Delivery, message: Message, waiter: Waiter | undefined): Wait {
  const cause = `${described(message)} ${causeOfDeath(delivery)}`;
  const step = waiter
    ? `${waiter.card} waits on it: reply to it, or run \`unblock ${waiter.card}\``
    : `Send it again if need be, and clear it with \`supercode message ack ${message.id}\``;
  const since = Math.floor(delivery.changedAt / 1000);
  return { kind: 'dead_letter', subject: message.id, message: `${cause}. ${step}`, since };
}

export function mailWaits(state: LocalState, boards: readonly WaitingCards[]): Wait[] {
  const { messages, deliveries } = state;
  const waiters = waitersByMessage(boards);
  const awaited = messages.awaited(MOST_OF_A_KIND).map(({ id }) => id);
  const unanswered = [...new Set([...awaited, ...waiters.keys()])]
    .filter((id) => !messages.isAnswered(id))
    .map((id) => replyWait(id, messages.opening(id), waiters.get(id)))
    .toSorted((a, b) => (a.since ?? Number.MAX_VALUE) - (b.since ?? Number.MAX_VALUE))
    .slice(0, MOST_OF_A_KIND);
  const dead = deliveries
    .dead(MOST_OF_A_KIND)
    .filter(({ message }, at, all) => all.findIndex((other) => other.message === message) === at)
    .flatMap((delivery) => {
      const message = messages.opening(delivery.message);
      return message ? [deadLetter(delivery, message, waiters.get(message.id))] : [];
    });
  return [...unanswered, ...dead];
}
