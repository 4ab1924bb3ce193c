// The verbs that read mail and take it. Reading takes no write lock unless something has fallen due.
import type { AckJson, LetterJson } from '../../contract/mail-verbs.js';
import { WorkflowError } from '../../model/errors.js';
import { DELIVERY_STATES, UNREAD, acknowledged, leased } from '../../model/mail.js';
import { isSameName } from '../../model/notation.js';
import { type Handlers, awaitSignal, earlierAnswer } from '../context.js';
import { findMessage } from '../find.js';
import { withTimeLeft } from '../timeout.js';
import { requireLiveRun } from '../worker-calls.js';
import { MailUser, presentDelivery, presentEnvelope, presentLetter, writeOnce } from './users.js';

async function awaitMail(who: MailUser, until: number): Promise<void> {
  const { services, caller } = who;
  const { mail, state } = services;
  mail.presence.note(who.name, 1);
  try {
    while (Date.now() < until) {
      const { count } = mail.changed;
      const mailboxes = await who.mailboxes(['queued']);
      if (state.deliveries.in(mailboxes, ['queued'], 1).length > 0) return;
      if (count === mail.changed.count)
        await awaitSignal(services, caller, mail.changed, until - Date.now());
    }
  } finally {
    mail.presence.note(who.name, -1);
  }
}

const DEFAULT_LEASE_S = 300;

/** A sender clears its dead letters and gives up on a reply. Returns null if neither applies. */
function dismiss(who: MailUser, id: string, now: number): AckJson | null {
  const { messages, deliveries } = who.services.state;
  const { sender, kind } = findMessage(who.services, id);
  const lost = deliveries.of(id).filter(({ reason }) => reason !== null);
  if (!isSameName(sender, who.name) || (lost.length === 0 && kind !== 'request')) return null;
  const dead = lost.filter(({ state }) => state === 'dead');
  for (const each of dead) deliveries.save({ ...each, state: 'dismissed', changedAt: now });
  const wasAwaited = messages.stopAwaiting(id);
  return { id, state: 'dismissed', repeated: !wasAwaited && dead.length === 0 };
}

export const RECEIVING = {
  async 'message inbox'(services, caller, { all, wait, timeout, limit }) {
    if (timeout !== undefined && !wait) {
      throw new WorkflowError('usage', '--timeout is for a call that waits', 'Add --wait.');
    }
    const who = await MailUser.of(services, caller);
    services.mail.settleDue();
    if (wait)
      await withTimeLeft(services, caller, timeout, (ms) => awaitMail(who, Date.now() + ms));
    const states = all ? DELIVERY_STATES : UNREAD;
    return services.state.deliveries
      .in(await who.mailboxes(states), states, limit)
      .map((delivery) => presentLetter(services, delivery));
  },

  'message show'(services, _caller, { id }) {
    const { messages, deliveries } = services.state;
    services.mail.settleDue();
    return {
      envelope: presentEnvelope(findMessage(services, id)),
      recipients: deliveries.of(id).map(presentDelivery),
      replies: messages.repliesTo(id).map((reply) => reply.id),
    };
  },

  'message thread': (services, _caller, { id }) =>
    services.state.messages.thread(findMessage(services, id).thread).map(presentEnvelope),

  'message dead'(services) {
    services.mail.settleDue();
    return services.state.deliveries.dead().map((delivery) => presentLetter(services, delivery));
  },

  async 'message claim'(services, caller, { lease = DEFAULT_LEASE_S, limit = 1 }) {
    const { state, mail } = services;
    const who = await MailUser.of(services, caller);
    const earlier = earlierAnswer<LetterJson[]>(services, caller);
    if (earlier) return earlier;
    requireLiveRun(services, caller.run);
    mail.settleDue();
    const mailboxes = await who.mailboxes(['queued']);
    if (state.deliveries.in(mailboxes, ['queued'], 1).length === 0) return [];
    return writeOnce(who, (now) => {
      const terms = {
        reader: who.name,
        run: who.job?.run ?? null,
        until: now + Math.ceil(lease * 1000),
      };
      return state.deliveries.in(mailboxes, ['queued'], limit).map((queued) => {
        const delivery = leased(queued, terms, now);
        state.deliveries.save(delivery);
        return presentLetter(services, delivery);
      });
    });
  },

  async 'message renew'(services, caller, { id, lease = DEFAULT_LEASE_S }) {
    const who = await MailUser.of(services, caller);
    const mailbox = await who.mailboxWith(id);
    return writeOnce(who, (now) => {
      const held = who.delivery(id, mailbox);
      const isOwn = isSameName(held.reader, who.name) && held.run === (who.job?.run ?? null);
      if (held.state !== 'leased' || !isOwn) {
        const cause = held.state === 'leased' ? 'another reader has it' : `it is ${held.state}`;
        const hint = 'Take mail with `supercode message claim`.';
        throw new WorkflowError('no_claim', `you have no lease on ${id}: ${cause}`, hint);
      }
      const renewed = { ...held, dueAt: now + Math.ceil(lease * 1000) };
      services.state.deliveries.save(renewed);
      return presentLetter(services, renewed);
    });
  },

  async 'message ack'(services, caller, { id }) {
    const who = await MailUser.of(services, caller);
    const mailbox = await who.mailboxWith(id);
    return writeOnce(who, (now): AckJson => {
      const dismissal = mailbox === undefined && dismiss(who, id, now);
      if (dismissal) return dismissal;
      const delivery = who.delivery(id, mailbox);
      const repeated = delivery.state === 'acked';
      if (!repeated) services.state.deliveries.save(acknowledged(delivery, who.name, now));
      return { id, state: 'acked', repeated };
    });
  },
} satisfies Handlers;
