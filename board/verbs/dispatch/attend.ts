// The owner's side of `mcp --channel`: takes in how a live agent stands, and answers with its orders.
import type { AttendJson, MailNoticeJson, OrderJson } from '../../contract/channel-verbs.js';
import type { Parsed } from '../../contract/verbs.js';
import type { AgentEngine } from '../../dispatch/agents/agent-engine.js';
import type { LiveOrder } from '../../dispatch/agents/order-end.js';
import type { Session } from '../../dispatch/agents/sessions.js';
import type { Signal } from '../../held/signal.js';
import { cardMailbox, mailboxOf } from '../../model/mail.js';
import { type Handler, type Services, awaitSignal } from '../context.js';
import { findMessage } from '../find.js';
import { storedName } from '../mail/users.js';

const MOST_MESSAGES = 20;
const LONGEST_WAIT_MS = 60_000;

function presentOrder({ key: id, stored, stop }: LiveOrder): OrderJson {
  const { board, card, run, role, workspace, brief, isAcknowledged: acknowledged } = stored;
  const job = { board, task_id: card, run_id: run, role, workspace, brief };
  return { id, ...job, acknowledged, stop: stop?.reason ?? null };
}

/** The latest unread mail to the agent, and to the card that it works on. */
function mailFor(services: Services, name: string, order: LiveOrder | undefined): MailNoticeJson[] {
  const own = mailboxOf(storedName(services, name) ?? name);
  const mailboxes = order ? [own, cardMailbox(order.stored)] : [own];
  const unread = services.state.deliveries.in(mailboxes, ['queued']).slice(-MOST_MESSAGES);
  return unread.map(({ message }) => {
    const { id, sender, subject, body, kind } = findMessage(services, message);
    const text = subject ? `${subject}\n${body}` : body;
    return { id, from: sender, text, needs_reply: kind === 'request' };
  });
}

function standing(services: Services, engine: AgentEngine, session: Session): AttendJson {
  const { dispatcher, home } = services;
  const { name, board, withdrawn } = session;
  const live = engine.orderOf(session.id);
  const order = live ? presentOrder(live) : null;
  const mail = session.isProven ? mailFor(services, name, live) : [];
  const news = [order?.id, order?.acknowledged, order?.stop !== null, withdrawn?.id];
  const switches = dispatcher.records.switches.all();
  return {
    digest: [...news, mail.at(-1)?.id].join('/'),
    name,
    home: home.path,
    dispatching: board === null ? switches.size > 0 : switches.has(board),
    ack_timeout_ms: dispatcher.settings.ack_timeout,
    order,
    withdrawn,
    mail,
  };
}

function takeStep(engine: AgentEngine, input: Parsed<'attend'>): void {
  const order = engine.orderOf(input.session);
  if (order && input.state === 'left') engine.giveBack(order, 'its host has disconnected');
  if (!order || order.key !== input.order) return;
  if (input.step === 'acknowledge') engine.acknowledge(order);
  if (input.step === 'end') engine.giveBack(order, input.reason ?? 'it has stopped');
}

function either(...signals: Signal[]): Pick<Signal, 'wait'> {
  return {
    async wait(ms, ...aborts): Promise<void> {
      const over = new AbortController();
      await Promise.race(signals.map((signal) => signal.wait(ms, over.signal, ...aborts)));
      over.abort();
    },
  };
}

export const attend: Handler<'attend'> = async (services, caller, input) => {
  const { dispatcher, boards, mail } = services;
  const { session: id, sequence, state, seen } = input;
  const [name, engine] = await Promise.all([caller.actor(), dispatcher.engines.forAgents()]);
  const session = engine.sessions.attend({
    id,
    name,
    board: caller.board === undefined ? null : boards.slugFor(caller.board),
    state: state === 'left' ? 'busy' : state,
    sequence,
    connection: caller.hungUp,
  });
  takeStep(engine, input);
  if (state === 'left') engine.sessions.remove(id);
  const changes = either(engine.changed, mail.changed);
  mail.presence.note(name, 1);
  try {
    for (;;) {
      const answer = standing(services, engine, session);
      if (answer.digest !== seen || session.sequence !== sequence) return answer;
      await awaitSignal(services, caller, changes, LONGEST_WAIT_MS);
    }
  } finally {
    mail.presence.note(name, -1);
  }
};
