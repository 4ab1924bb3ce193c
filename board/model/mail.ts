// Every time here is in Unix milliseconds.

export type MessageKind = 'message' | 'request' | 'reply';

export interface Message {
  readonly id: string;
  readonly sender: string;
  /** The mailbox that replies go to: a worker's is its card's, since its name is on many cards. */
  readonly returnTo: string;
  readonly address: string;
  readonly subject: string | null;
  readonly kind: MessageKind;
  readonly replyTo: string | null;
  /** The id of the first message of its conversation. */
  readonly thread: string;
  readonly createdAt: number;
  readonly expiresAt: number | null;
  readonly body: string;
}

/** `dismissed` is a dead letter that its sender has cleared. */
export const DELIVERY_STATES = ['queued', 'leased', 'acked', 'dead', 'dismissed'] as const;
export type DeliveryState = (typeof DELIVERY_STATES)[number];
export const UNREAD: readonly DeliveryState[] = ['queued', 'leased'];

/** One message in one mailbox. */
export interface Delivery {
  /** The message's place among all messages. */
  readonly sequence: number;
  readonly mailbox: string;
  readonly message: string;
  /** The mailbox as people write it. */
  readonly recipient: string;
  readonly state: DeliveryState;
  readonly attempts: number;
  /** Who has it leased, or has acknowledged it. */
  readonly reader: string | null;
  /** The dispatched run that has it leased. */
  readonly run: number | null;
  readonly expiresAt: number | null;
  /** When its lease lapses or, in the queue, when it expires. */
  readonly dueAt: number | null;
  readonly reason: 'expired' | 'attempts' | null;
  readonly changedAt: number;
}

export type Recipient = Pick<Delivery, 'mailbox' | 'recipient'>;

export interface Agent {
  readonly name: string;
  readonly isRegistered: boolean;
  readonly role: string | null;
  readonly topics: readonly string[];
  readonly seenAt: number | null;
}

export interface CardPlace {
  readonly board: string;
  readonly card: string;
}

const MOST_ATTEMPTS = 5;
export const CARD_MAILBOXES = 'card/';

export function mailboxOf(name: string): string {
  return `@${name.normalize('NFC').toLowerCase()}`;
}

export function cardMailbox({ board, card }: CardPlace): string {
  return `${CARD_MAILBOXES}${board}/${card}`;
}

/** Null for a name's mailbox. */
export function cardOf(mailbox: string): CardPlace | null {
  const [, board, card] = /^card\/([^/]+)\/(.+)$/s.exec(mailbox) ?? [];
  return board === undefined || card === undefined ? null : { board, card };
}

/** Where the replies to a message go. */
export function replyRecipient({ sender, returnTo }: Message): Recipient {
  const card = cardOf(returnTo)?.card;
  return { mailbox: returnTo, recipient: card === undefined ? sender : `card/${card}` };
}

export function leased(
  delivery: Delivery,
  lease: { reader: string; run: number | null; until: number },
  now: number,
): Delivery {
  const { reader, run, until: dueAt } = lease;
  const attempts = delivery.attempts + 1;
  return { ...delivery, state: 'leased', attempts, reader, run, dueAt, changedAt: now };
}

export function acknowledged(delivery: Delivery, reader: string, now: number): Delivery {
  const ended = { run: null, dueAt: null, reason: null };
  return { ...delivery, ...ended, state: 'acked', reader, changedAt: now };
}

/** Where a delivery goes when its time is up: back to the queue, unless it is a dead letter. */
export function lapsed(delivery: Delivery, now: number): Delivery {
  const { attempts, expiresAt, dueAt } = delivery;
  const free = { ...delivery, reader: null, run: null };
  const isExpired = expiresAt !== null && expiresAt <= now;
  if (!isExpired && attempts < MOST_ATTEMPTS) {
    return { ...free, state: 'queued', dueAt: expiresAt, changedAt: now };
  }
  // No owner may have been up at the time.
  const changedAt = Math.min(now, Math.max(dueAt ?? now, isExpired ? expiresAt : 0));
  const reason = isExpired ? 'expired' : 'attempts';
  return { ...free, state: 'dead', reason, dueAt: null, changedAt };
}

/** Ends a lease whose reader has gone. It does not count as a failed attempt. */
export function returned(delivery: Delivery, now: number): Delivery {
  return lapsed({ ...delivery, attempts: delivery.attempts - 1 }, now);
}

export function causeOfDeath({ reason }: Pick<Delivery, 'reason'>): string {
  return reason === 'expired' ? 'expired unread' : `failed ${MOST_ATTEMPTS} attempts`;
}
