// The verbs that send mail, and how an address becomes a list of recipients.
import type { EnvelopeJson } from '../../contract/mail-verbs.js';
import { newMessageId, post } from '../../mail/post.js';
import { POSTMASTER } from '../../mail/waiting-cards.js';
import { WorkflowError } from '../../model/errors.js';
import {
  type Agent,
  type Message,
  type Recipient,
  acknowledged,
  cardMailbox,
  mailboxOf,
  replyRecipient,
} from '../../model/mail.js';
import { isSameName } from '../../model/notation.js';
import { excerpt } from '../../model/text.js';
import { likelyMeant } from '../../model/vocabulary.js';
import { requireOpen } from '../../workflow/card-states.js';
import {
  type Caller,
  type Handlers,
  type Services,
  boardOf,
  earlierAnswer,
  viewOf,
} from '../context.js';
import { findCard, findMessage } from '../find.js';
import { MailUser, directory, presentEnvelope, storedName, writeOnce } from './users.js';

const GROUP = /^(role|topic|card)\/(.*)$/is;
const FORMS = 'An address is a name, role/ROLE, topic/TOPIC, card/ID or broadcast.';

/** People who can be written to by name though they have never used the mail. */
async function peopleAround(services: Services, caller: Caller): Promise<string[]> {
  const { board } = services.boards.slot(services.boards.slugFor(caller.board));
  const names = new Set([await caller.usualActor(), ...services.state.agents.actors()]);
  await board?.readyToRead();
  const recorded = board ? services.state.times.all(board.slug).values() : [];
  for (const { createdBy } of recorded) if (createdBy) names.add(createdBy);
  for (const { assignee, comments, times } of board?.cards.all() ?? []) {
    if (assignee) names.add(assignee);
    if (times.createdBy) names.add(times.createdBy);
    for (const { author } of comments) if (author) names.add(author);
  }
  names.delete(POSTMASTER);
  return [...names];
}

function nearest(given: string, known: readonly string[]): string | undefined {
  const lowered = known.map((each) => each.toLowerCase());
  return known[lowered.indexOf(likelyMeant(given.toLowerCase(), lowered) ?? '')];
}

function nobody(message: string, hint: string): WorkflowError {
  return new WorkflowError('no_recipient', `${message}, so nothing was sent`, hint);
}

async function personNamed(services: Services, caller: Caller, given: string): Promise<string> {
  const isMeant = (name: string): boolean => mailboxOf(name) === mailboxOf(given);
  const stored = storedName(services, given);
  if (stored !== undefined) return stored;
  const agents = directory(services).map(({ name }) => name);
  const known = agents.some(isMeant)
    ? agents
    : [...agents, ...(await peopleAround(services, caller))];
  const name = known.find(isMeant);
  if (name !== undefined) return name;
  if (given.includes('/')) {
    throw new WorkflowError('usage', `"${excerpt(given)}" is not an address`, FORMS);
  }
  const meant = nearest(given, known);
  const others = meant
    ? `Did you mean ${meant}?`
    : `Known names: ${excerpt([...new Set(known)].join(', '), 120)}.`;
  const hint = `${others} \`supercode message register NAME\` adds one.`;
  throw nobody(`nobody here is called "${excerpt(given)}"`, hint);
}

function membersOf(services: Services, group: 'role' | 'topic', wanted: string): string[] {
  const agents = directory(services);
  const groupsOf = ({ role, topics }: Agent): readonly string[] =>
    group === 'topic' ? topics : role === null ? [] : [role];
  const members = agents.filter((agent) => groupsOf(agent).some((own) => isSameName(own, wanted)));
  if (members.length > 0) return members.map(({ name }) => name);
  const meant = nearest(wanted, agents.flatMap(groupsOf));
  const hint = `${meant ? `Did you mean ${group}/${meant}? ` : ''}\`supercode message register NAME --${group} ${group.toUpperCase()}\` adds someone.`;
  throw nobody(`nobody has the ${group} "${excerpt(wanted)}"`, hint);
}

async function cardRecipient(who: MailUser, reference: string): Promise<Recipient> {
  const { services, caller } = who;
  const board = boardOf(services, caller);
  await board.readyToRead();
  const card = findCard(viewOf(services, board), reference);
  requireOpen(card);
  const mailbox = cardMailbox({ board: board.slug, card: card.id });
  if (!(await who.owns(mailbox))) return { mailbox, recipient: `card/${card.id}` };
  throw nobody(`${card.id} is the sender's own card`, 'Leave a note on it with `comment`.');
}

/** At least one recipient, and never the sender. `address` is in its stored spelling. */
async function resolveAddress(
  who: MailUser,
  to: string,
): Promise<{ address: string; recipients: Recipient[] }> {
  const { services, caller } = who;
  const [, prefix, rest = ''] = GROUP.exec(to) ?? [];
  const [group, wanted] = [prefix?.toLowerCase(), rest.trim()];
  if (group !== undefined && wanted === '') {
    throw new WorkflowError('usage', `"${to}" names no ${group}`, FORMS);
  }
  if (group === 'card') {
    const card = await cardRecipient(who, wanted);
    return { address: card.recipient, recipients: [card] };
  }
  let address = 'broadcast';
  let names: string[];
  if (group === 'role' || group === 'topic') {
    [address, names] = [`${group}/${wanted}`, membersOf(services, group, wanted)];
  } else if (isSameName(to, address)) {
    names = directory(services).map(({ name }) => name);
  } else {
    address = await personNamed(services, caller, to);
    names = [address];
  }
  const recipients = names
    .map((name) => ({ mailbox: mailboxOf(name), recipient: name }))
    .filter(({ mailbox }) => mailbox !== mailboxOf(who.name));
  if (recipients.length > 0) return { address, recipients };
  const hint = '`supercode message agents` lists who else there is.';
  throw nobody(`${excerpt(address)} reaches nobody but the sender, ${who.name}`, hint);
}

function send(
  who: MailUser,
  content: Omit<Message, 'sender' | 'returnTo'>,
  recipients: readonly Recipient[],
): EnvelopeJson {
  const { state } = who.services;
  const returnTo = who.job ? cardMailbox(who.job) : mailboxOf(who.name);
  const message = { ...content, sender: who.name, returnTo };
  post(state, message, recipients);
  return presentEnvelope(message);
}

export const SENDING = {
  async 'message send'(services, caller, input) {
    const { text: body, subject = null, ttl } = input;
    const who = await MailUser.of(services, caller);
    const sentBefore = (): EnvelopeJson | undefined => {
      const first = input.id === undefined ? undefined : services.state.messages.get(input.id);
      // A card's address is stored with its whole id, so it cannot be compared with what was typed.
      const isElsewhere =
        first && !/^card\//i.test(input.to) && !isSameName(first.address, input.to);
      if (first && (first.body !== body || !isSameName(first.sender, who.name) || isElsewhere)) {
        caller.warn(`${first.id} is another message, sent earlier; this one was not sent`);
      }
      return first && presentEnvelope(first);
    };
    // Check for a repeat first, since the address may have become invalid after the first send.
    const earlier = earlierAnswer<EnvelopeJson>(services, caller) ?? sentBefore();
    if (earlier) return earlier;
    const { address, recipients } = await resolveAddress(who, input.to);
    return writeOnce(who, (now) => {
      const id = input.id ?? newMessageId(services.state);
      const kind = input.needs_reply ? 'request' : 'message';
      const expiresAt = ttl === undefined ? null : now + Math.ceil(ttl * 1000);
      const heading = { id, address, subject, kind, replyTo: null, thread: id } as const;
      const content = { ...heading, createdAt: now, expiresAt, body };
      return sentBefore() ?? send(who, content, recipients);
    });
  },

  async 'message reply'(services, caller, { id, text: body }) {
    const { state, mail } = services;
    const who = await MailUser.of(services, caller);
    const mailbox = await who.mailboxWith(id);
    const envelope = writeOnce(who, (now) => {
      const delivery = who.delivery(id, mailbox);
      const first = state.messages
        .repliesTo(id)
        .find((reply) => isSameName(reply.sender, who.name) && reply.body === body);
      if (first) return presentEnvelope(first);
      if (delivery.state !== 'acked') state.deliveries.save(acknowledged(delivery, who.name, now));
      state.messages.stopAwaiting(id);
      const question = findMessage(services, id);
      const { sender, subject, thread } = question;
      const heading = {
        id: newMessageId(services.state),
        address: sender,
        subject,
        replyTo: id,
        thread,
      };
      const content = { ...heading, kind: 'reply', createdAt: now, expiresAt: null, body } as const;
      mail.noteReply(content.id);
      return send(who, content, [replyRecipient(question)]);
    });
    await mail.deliverReplies(caller.warn);
    return envelope;
  },
} satisfies Handlers;
