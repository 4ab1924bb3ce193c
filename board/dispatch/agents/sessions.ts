// The live agents that are connected. They are also stored, so that after a restart their cards wait
// for them to connect again, and do not go to a process.
import type { Deadlines } from '../../held/deadlines.js';
import type { AgentRecord, Records } from '../records.js';

/** `probing`: it has not shown that orders reach it. `busy`: it has, and takes none just now. */
export type SessionState = 'probing' | 'busy' | 'ready';

export interface Session extends AgentRecord {
  readonly id: string;
  state: SessionState;
  sequence: number;
  /** Aborted when its connection closes. Null until it has called this owner. */
  connection: AbortSignal | null;
  /** Since when it has had no connection, by the time awake. */
  lostAt: number | null;
  withdrawn: { readonly id: string; readonly reason: string } | null;
}

export interface Attendance {
  readonly id: string;
  readonly name: string;
  readonly board: string | null;
  readonly state: SessionState;
  readonly sequence: number;
  readonly connection: AbortSignal;
}

export class Sessions {
  private readonly byId = new Map<string, Session>();
  private isClosed = false;

  constructor(
    private readonly records: Records,
    private readonly clock: Pick<Deadlines, 'awakeMs'>,
    /** How long an agent gets to connect again. */
    private readonly graceMs: () => number,
    private readonly onChange: () => void,
  ) {
    for (const [id, record] of records.agents.all()) this.lose(this.add(id, record));
  }

  get(id: string): Session | undefined {
    return this.byId.get(id);
  }

  /** The one that has waited longest for an order comes first. */
  all(): Session[] {
    return [...this.byId.values()];
  }

  attend({ id, name, board, state, sequence, connection }: Attendance): Session {
    const session = this.byId.get(id) ?? this.add(id, { name, board, isProven: false });
    if (sequence < session.sequence) return session;
    if (session.connection !== connection) {
      const onHangUp = (): void => {
        if (session.connection === connection) this.lose(session);
      };
      connection.addEventListener('abort', onHangUp, { once: true });
    }
    Object.assign(session, { sequence, connection, lostAt: null });
    this.setState(session, state);
    if (connection.aborted) this.lose(session);
    return session;
  }

  setState(session: Session, state: SessionState): void {
    const { id, name, board } = session;
    const isProven = state !== 'probing';
    if (this.records.agents.get(id)?.isProven !== isProven)
      this.records.save(this.records.agents.put(id, { name, board, isProven }));
    if (state === 'ready' && session.state !== 'ready' && this.byId.delete(id))
      this.byId.set(id, session);
    Object.assign(session, { state, isProven });
    this.onChange();
  }

  remove(id: string): void {
    this.records.save(this.records.agents.put(id, null));
    this.byId.delete(id);
    this.onChange();
  }

  close(): void {
    this.isClosed = true;
  }

  private add(id: string, record: AgentRecord): Session {
    const state: SessionState = record.isProven ? 'busy' : 'probing';
    const unconnected = { sequence: 0, connection: null, lostAt: null, withdrawn: null };
    const session = { ...record, id, state, ...unconnected };
    this.byId.set(id, session);
    return session;
  }

  private lose(session: Session): void {
    session.lostAt = this.clock.awakeMs();
    if (session.state === 'ready') session.state = 'busy';
    if (!this.isClosed) this.onChange();
  }

  /** Drops the agents that have not connected again in time. */
  dropLost(): void {
    for (const { id, lostAt } of this.all()) {
      if (lostAt !== null && this.clock.awakeMs() - lostAt > this.graceMs()) this.remove(id);
    }
  }
}
