// What a live agent is told. Each message says which tool to call next, since it may be all that the
// agent has to go by. A host drops keys of `meta` that are not identifiers, and takes only text.
import type { AttendJson, MailNoticeJson, OrderJson } from '../../contract/channel-verbs.js';
import { shellWord } from '../../model/text.js';

export interface ChannelMessage {
  readonly content: string;
  readonly meta: Readonly<Record<string, string>> & { readonly kind: string; readonly id: string };
}

const LONGEST_MAIL = 2000;

export const CHANNEL_INSTRUCTIONS = `The board also sends you work, as channel events whose \`kind\` \
is probe, order, stop, withdrawn or mail. Answer a probe, an order or a stop at once with \
\`order_ack\` and the event's \`id\`. An order's card is claimed for you already. If no events reach \
you, call \`order_wait\` whenever you are free for work.`;

/** The call that acknowledges a message. Plain `mcp` has no `order_ack`, so other tools stand in. */
interface Answer {
  readonly tool: string;
  readonly id?: string;
}

function callOf({ tool, id }: Answer): string {
  return `the tool ${tool} with ${JSON.stringify({ id })}`;
}

/**
 * A host shows a pushed message as `<channel key="value">content</channel>`, and does not promise to
 * escape either part. Text from the board must not close that tag, open another or add an attribute.
 */
export function inertInTag({ content, meta }: ChannelMessage): ChannelMessage {
  const attributes = Object.entries(meta).map(([key, value]) => [
    key,
    value.replaceAll(/["<>\p{Cc}]/gu, (character) => encodeURIComponent(character)),
  ]);
  return {
    content: content.replaceAll(/<(?=[\s\p{Cf}/]*channel)/giu, '&lt;'),
    meta: Object.fromEntries(attributes) as ChannelMessage['meta'],
  };
}

function about({ id, board, task_id, run_id }: OrderJson): Record<string, string> {
  return { order_id: id, board, task_id, run_id: String(run_id) };
}

export function stopIdOf({ id }: OrderJson): string {
  return `stop-${id}`;
}

export function probeMessage(id: string): ChannelMessage {
  const answer = { tool: 'order_ack', id };
  return {
    content: `This is a probe from the task board. To get work orders, call ${callOf(answer)}. Nothing is sent until you do.`,
    meta: { kind: 'probe', id, tool: answer.tool },
  };
}

export function orderMessage(
  order: OrderJson,
  { name, home }: AttendJson,
  hasChannel: boolean,
): ChannelMessage {
  const { id, board, task_id: card, run_id: run, role, workspace, brief } = order;
  const answer = hasChannel ? { tool: 'order_ack', id } : { tool: 'heartbeat', id: card };
  const last = hasChannel
    ? 'To end with no report, call order_end.'
    : 'Then call order_wait again.';
  const variables = { HOME: home, BOARD: board, ACTOR: name, RUN: String(run) };
  const words = Object.entries(variables).map(
    ([key, value]) => `SUPERCODE_${key}=${shellWord(value)}`,
  );
  const content = [
    `Work order: ${role} card ${card} on board ${board}. It is claimed for you.`,
    `1. First call ${callOf(answer)}, or the card is released. If that is refused, do nothing.`,
    `2. Work in ${workspace}`,
    `3. Report with the tool complete and {"ids": [${JSON.stringify(card)}], "result": "what came of it"}, or as the brief says. ${last}`,
    `For a command in the brief, use the tool of that name, or put this before it: ${words.join(' ')}`,
    '',
    brief,
  ].join('\n');
  return {
    content,
    meta: { kind: 'order', id, tool: answer.tool, ...about(order), role, workspace },
  };
}

export function stopMessage(order: OrderJson, hasChannel: boolean): ChannelMessage {
  const id = stopIdOf(order);
  const answer = hasChannel ? { tool: 'order_ack', id } : { tool: 'order_wait' };
  return {
    content: `Stop working on card ${order.task_id}, since ${order.stop}. Leave its workspace as it is, and call ${callOf(answer)}.`,
    meta: { kind: 'stop', id, tool: answer.tool, ...about(order), reason: order.stop ?? '' },
  };
}

export function withdrawnMessage(order: OrderJson, reason: string): ChannelMessage {
  return {
    content: `The order for card ${order.task_id} is withdrawn, since ${reason}. Do not work on it.`,
    meta: { kind: 'withdrawn', id: `withdrawn-${order.id}`, ...about(order), reason },
  };
}

export function mailMessage({ id, from, text, needs_reply }: MailNoticeJson): ChannelMessage {
  const step = needs_reply
    ? `It needs a reply: call the tool message_reply with {"id": "${id}", "text": "…"}.`
    : `When you have read it, call the tool message_ack with {"id": "${id}"}.`;
  const shown =
    text.length > LONGEST_MAIL
      ? `${text.slice(0, LONGEST_MAIL).toWellFormed()}… [cut; message_thread has all of it]`
      : text;
  return { content: `Mail from ${from}. ${step}\n\n${shown}`, meta: { kind: 'mail', id, from } };
}
