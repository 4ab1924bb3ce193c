// The tables of the mail: agents, messages, and the delivery of each message to each mailbox.
import type { Connection } from '../database/connection.js';
import {
  type Agent,
  CARD_MAILBOXES,
  type Delivery,
  type DeliveryState,
  type Message,
  mailboxOf,
} from '../model/mail.js';

const SELECT_AGENTS = 'SELECT name, registered, role, topics, seen_at AS seenAt FROM agents';

type AgentRow = Pick<Agent, 'name' | 'role' | 'seenAt'> & { registered: number; topics: string };

function agentOf({ registered, topics, ...rest }: AgentRow): Agent {
  return { ...rest, isRegistered: registered === 1, topics: JSON.parse(topics) as string[] };
}

export class Agents {
  constructor(private readonly connection: Connection) {}

  named(name: string): Agent | undefined {
    const row = this.connection.get<AgentRow>(
      `${SELECT_AGENTS} WHERE mailbox = ?`,
      mailboxOf(name),
    );
    return row && agentOf(row);
  }

  all(): Agent[] {
    return this.connection.all<AgentRow>(SELECT_AGENTS).map(agentOf);
  }

  /** Everyone who has written to a board from this home, as far back as events are kept. */
  actors(): string[] {
    return this.connection.column('SELECT DISTINCT actor FROM events WHERE actor IS NOT NULL');
  }

  register({ name, role, topics }: Pick<Agent, 'name' | 'role' | 'topics'>): void {
    const sql = `INSERT INTO agents VALUES (?, ?, 1, ?, ?, NULL) ON CONFLICT DO UPDATE
      SET name = excluded.name, registered = 1, role = excluded.role, topics = excluded.topics`;
    this.connection.run(sql, mailboxOf(name), name, role, JSON.stringify(topics));
  }

  /** Adds an unregistered agent. For a known one, only updates when it was last seen. */
  infer(name: string, seenAt: number | null): void {
    const sql = `INSERT INTO agents VALUES (?, ?, 0, NULL, '[]', ?) ON CONFLICT DO UPDATE
      SET seen_at = excluded.seen_at WHERE excluded.seen_at IS NOT NULL`;
    this.connection.run(sql, mailboxOf(name), name, seenAt);
  }
}

const HEADERS = `id, sender, return_to AS returnTo, address, subject, kind, reply_to AS replyTo,
  thread, created_at AS createdAt, expires_at AS expiresAt`;
const SELECT_MESSAGES = `SELECT ${HEADERS}, body FROM messages`;
/** A body can be 1 MiB, and most callers need only its start. */
const SELECT_OPENING = `SELECT ${HEADERS}, substr(body, 1, 240) AS body FROM messages`;

export class Messages {
  constructor(private readonly connection: Connection) {}

  get(id: string): Message | undefined {
    return this.connection.get(`${SELECT_MESSAGES} WHERE id = ?`, id);
  }

  /** The message with only the first 240 characters of its body. */
  opening(id: string): Message | undefined {
    return this.connection.get(`${SELECT_OPENING} WHERE id = ?`, id);
  }

  repliesTo(id: string): Message[] {
    return this.connection.all(`${SELECT_MESSAGES} WHERE reply_to = ? ORDER BY sequence`, id);
  }

  isAnswered(id: string): boolean {
    const sql = 'SELECT 1 FROM messages WHERE reply_to = ? LIMIT 1';
    return this.connection.get(sql, id) !== undefined;
  }

  thread(id: string): Message[] {
    return this.connection.all(`${SELECT_MESSAGES} WHERE thread = ? ORDER BY sequence`, id);
  }

  /** The oldest requests that still need a reply, with bodies cut as by `opening`. */
  awaited(limit: number): Message[] {
    const sql = `${SELECT_OPENING} INDEXED BY awaited_messages WHERE awaited ORDER BY sequence LIMIT ?`;
    return this.connection.all(sql, limit);
  }

  /** Returns the message's sequence number. */
  add(message: Message): number {
    const { id, sender, returnTo, address, subject, kind, replyTo, thread } = message;
    const headers = [id, sender, returnTo, address, subject, kind, replyTo, thread];
    const rest = [message.createdAt, message.expiresAt, Number(kind === 'request'), message.body];
    const sql = 'INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)';
    return Number(this.connection.run(sql, ...headers, ...rest).lastInsertRowid);
  }

  /** Marks a request as needing no reply. Returns false if it needed none already. */
  stopAwaiting(id: string): boolean {
    const sql = 'UPDATE messages SET awaited = 0 WHERE id = ? AND awaited';
    return this.connection.run(sql, id).changes > 0;
  }

  /** A page of all messages, oldest first. */
  after(
    sequence: number,
    limit: number,
  ): { sequence: number; thread: string; createdAt: number }[] {
    const sql = `SELECT sequence, thread, created_at AS createdAt FROM messages
      WHERE sequence > ? ORDER BY sequence LIMIT ?`;
    return this.connection.all(sql, sequence, limit);
  }

  /** Whether a thread awaits no reply, and all its deliveries were acked or dismissed before `time`. */
  wasOverBy(thread: string, time: number): boolean {
    const sql = `SELECT 1 FROM messages CROSS JOIN deliveries USING (sequence) WHERE thread = ?
      AND (awaited OR state NOT IN ('acked', 'dismissed') OR changed_at >= ?) LIMIT 1`;
    return this.connection.get(sql, thread, time) === undefined;
  }

  removeThread(thread: string): void {
    const members = 'SELECT sequence FROM messages WHERE thread = ?';
    this.connection.run(`DELETE FROM deliveries WHERE sequence IN (${members})`, thread);
    this.connection.run('DELETE FROM messages WHERE thread = ?', thread);
  }
}

const SELECT_DELIVERIES = `SELECT sequence, mailbox, message, recipient, state, attempts, reader, run,
  expires_at AS expiresAt, due_at AS dueAt, reason, changed_at AS changedAt FROM deliveries`;
const NO_LIMIT = -1;

/** Each query uses an index, so that it costs the same however much mail is stored. */
export class Deliveries {
  constructor(private readonly connection: Connection) {}

  of(message: string): Delivery[] {
    const sql = `${SELECT_DELIVERIES} WHERE sequence = (SELECT sequence FROM messages WHERE id = ?) ORDER BY mailbox`;
    return this.connection.all(sql, message);
  }

  /** Oldest first. */
  in(mailboxes: readonly string[], states: readonly DeliveryState[], limit?: number): Delivery[] {
    const sql = `${SELECT_DELIVERIES} INDEXED BY mailboxes WHERE state = ? AND mailbox = ? ORDER BY sequence LIMIT ?`;
    const oldest = (state: DeliveryState, mailbox: string): Delivery[] =>
      this.connection.all(sql, state, mailbox, limit ?? NO_LIMIT);
    return mailboxes
      .flatMap((mailbox) => states.flatMap((state) => oldest(state, mailbox)))
      .toSorted((a, b) => a.sequence - b.sequence)
      .slice(0, limit);
  }

  /** The mailboxes of cards that hold something in one of these states. */
  cardMailboxes(states: readonly DeliveryState[]): string[] {
    const sql = `SELECT mailbox FROM deliveries INDEXED BY mailboxes
      WHERE state = ? AND mailbox > ? ORDER BY mailbox LIMIT 1`;
    const found = new Set<string>();
    for (const state of states) {
      // Skips through the index one mailbox at a time. Agents' mailboxes all sort before cards'.
      let mailbox: string | undefined = CARD_MAILBOXES;
      while ((mailbox = this.connection.value<string>(sql, state, mailbox))) found.add(mailbox);
    }
    return [...found];
  }

  dead(limit: number = NO_LIMIT): Delivery[] {
    const sql = `${SELECT_DELIVERIES} INDEXED BY dead_letters WHERE state = 'dead' ORDER BY changed_at LIMIT ?`;
    return this.connection.all(sql, limit);
  }

  leasedByWorkers(): Delivery[] {
    return this.connection.all(
      `${SELECT_DELIVERIES} INDEXED BY leases_of_runs WHERE run IS NOT NULL`,
    );
  }

  dueBy(time: number): Delivery[] {
    return this.connection.all(
      `${SELECT_DELIVERIES} INDEXED BY due_deliveries WHERE due_at <= ?`,
      time,
    );
  }

  nextDue(): number {
    const sql = 'SELECT min(due_at) FROM deliveries WHERE due_at IS NOT NULL';
    return this.connection.value<number>(sql) ?? Infinity;
  }

  hasLeases(): boolean {
    const sql = "SELECT 1 FROM deliveries INDEXED BY mailboxes WHERE state = 'leased' LIMIT 1";
    return this.connection.get(sql) !== undefined;
  }

  shiftLeases(ms: number): void {
    const sql =
      "UPDATE deliveries INDEXED BY mailboxes SET due_at = due_at + ? WHERE state = 'leased'";
    this.connection.run(sql, ms);
  }

  save(delivery: Delivery): void {
    const { sequence, mailbox, message, recipient, state, attempts, reader, run } = delivery;
    const about = [sequence, mailbox, message, recipient, state, attempts, reader, run];
    const times = [delivery.expiresAt, delivery.dueAt, delivery.reason, delivery.changedAt];
    const sql = 'INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)';
    this.connection.run(sql, ...about, ...times);
  }
}
