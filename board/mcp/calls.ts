// Runs one call of a tool against the owner.
import type { CallToolResult } from '@modelcontextprotocol/server';
import { type CallOptions, type Client, connectWith } from '../client/typed-client.js';
import type { Launch } from '../contract/front.js';
import { failuresIn } from '../contract/verbs.js';
import { toWorkflowError } from '../model/errors.js';
import { type Input, type ToolVerb, readToolCall } from './arguments.js';
import { boundedAnswer, boundedInput } from './bounds.js';

export type Call = (verb: ToolVerb, given: Input) => Promise<CallToolResult>;

export interface VerbCall {
  readonly client: Client;
  readonly verb: ToolVerb;
  readonly input: Input;
  readonly options: CallOptions;
}

export type Send = (call: VerbCall) => Promise<unknown>;

export const sendAsGiven: Send = ({ client, verb, input, options }) =>
  client.call(verb, input, options);

export function toolResult(
  value: unknown,
  notes: readonly string[] = [],
  isError: boolean = false,
): CallToolResult {
  return {
    content: [JSON.stringify(value), ...notes].map((text) => ({ type: 'text', text })),
    ...(isError && { isError }),
  };
}

export function refusalOf(error: unknown, notes: readonly string[] = []): CallToolResult {
  return toolResult({ error: toWorkflowError(error).toJSON() }, notes, true);
}

/** Each call finds the home anew, as a command does, so a board made later is found too. */
export async function callTool(
  { installation, options }: Launch<'mcp'>,
  verb: ToolVerb,
  given: Input,
  send: Send = sendAsGiven,
): Promise<CallToolResult> {
  const notes: string[] = [];
  try {
    const { input, board } = readToolCall(verb, given);
    const bounded = boundedInput(verb, input);
    const client = await connectWith(installation, options);
    const onWarning = (warning: string): void => void notes.push(`warning: ${warning}`);
    const value = await send({
      client,
      verb,
      input: bounded,
      options: { board, onWarning },
    }).finally(() => client.close());
    const answer = boundedAnswer(verb, input, value, (note) => notes.push(note));
    return toolResult(answer, notes, failuresIn(verb, value).length > 0);
  } catch (error) {
    return refusalOf(error, notes);
  }
}
