// The tools for orders. Plain `mcp` has only `order_wait`, to keep its list short.
import type { CallToolResult, McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { line, parseInput, seconds } from '../../contract/inputs.js';
import { excerpt } from '../../model/text.js';
import type { Input } from '../arguments.js';
import { LONGEST_WAIT_S } from '../bounds.js';
import { refusalOf, toolResult } from '../calls.js';
import { unchecked } from '../tool-list.js';
import type { Channel } from './channel.js';

const LONGEST_REASON = 400;
const HARMLESS = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };

function argument<T>(schema: z.ZodType<T>, key: string, value: unknown): T {
  return parseInput(schema, value ?? undefined, () => key, `Give the tool \`${key}\`.`);
}

function acknowledge(channel: Channel, given: Input): Promise<CallToolResult> {
  const id = given['id'] ?? given['order_id'] ?? given['probe_id'] ?? given['task_id'];
  return channel.acknowledge(argument(line, 'id', id)).then(toolResult);
}

async function wait(
  channel: Channel,
  given: Input,
  cancelled: AbortSignal,
): Promise<CallToolResult> {
  const asked = argument(z.optional(seconds), 'timeout', given['timeout']) ?? LONGEST_WAIT_S;
  const message = await channel.wait(Math.min(asked, LONGEST_WAIT_S) * 1000, cancelled);
  if (message) return toolResult({ ...message.meta, content: message.content });
  const content = channel.order
    ? `Nothing new. You still have card ${channel.order.task_id}: report on it${channel.hasChannel ? ', or call order_end' : ''}.`
    : `No order yet. Call order_wait again.${channel.remark}`;
  return toolResult({ kind: 'nothing', content });
}

async function end(channel: Channel, given: Input): Promise<CallToolResult> {
  const reason = argument(z.optional(z.string()), 'reason', given['reason'])?.trim();
  const { id, task_id } = await channel.end(excerpt(reason || 'it gave no reason', LONGEST_REASON));
  return toolResult({ ended: id, task_id });
}

const TOOLS = {
  order_ack: {
    description: 'Acknowledge a probe, a work order or a request to stop.',
    properties: { id: { type: 'string', description: 'the `id` of the event' } },
    required: ['id'],
    annotations: { ...HARMLESS, idempotentHint: true },
    run: acknowledge,
  },
  order_wait: {
    description: `If told to take work orders, wait ${LONGEST_WAIT_S} s for the next.`,
    properties: { timeout: { type: 'number', description: 'seconds' } },
    required: [],
    annotations: HARMLESS,
    run: wait,
  },
  order_end: {
    description: 'End your work order with no report. It counts as a failed run.',
    properties: { reason: { type: 'string' } },
    required: [],
    annotations: HARMLESS,
    run: end,
  },
};

export function registerOrderTools(server: McpServer, channel: Channel): void {
  for (const [name, { run, properties, required, ...about }] of Object.entries(TOOLS)) {
    if (!channel.hasChannel && name !== 'order_wait') continue;
    const inputSchema = unchecked({
      type: 'object',
      properties,
      ...(required.length > 0 && { required }),
    });
    server.registerTool(name, { ...about, inputSchema }, async (given, { mcpReq }) => {
      try {
        return await run(channel, given, mcpReq.signal);
      } catch (error) {
        return refusalOf(error);
      }
    });
  }
}
