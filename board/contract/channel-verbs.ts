// What `mcp --channel` and the owner say to each other. It is not for people, so no help lists it.
import { count, line, oneOf } from './inputs.js';
import { answerOf, homeVerb, optional } from './verb-spec.js';

/** An order or a request to stop is sent this many times, `ack_timeout` apart. */
export const SENDINGS = 2;

export interface OrderJson {
  id: string;
  board: string;
  task_id: string;
  run_id: number;
  role: string;
  workspace: string;
  brief: string;
  acknowledged: boolean;
  /** Why the agent is to stop working on it. */
  stop: string | null;
}

export interface MailNoticeJson {
  id: string;
  from: string;
  text: string;
  needs_reply: boolean;
}

/** All that the owner has for an agent now. It is state, so a lost answer loses nothing. */
export interface AttendJson {
  /** Changes when there is something new to tell the agent. */
  digest: string;
  name: string;
  home: string;
  dispatching: boolean;
  ack_timeout_ms: number;
  order: OrderJson | null;
  /** The last order that ended without a word from the agent. */
  withdrawn: { id: string; reason: string } | null;
  mail: MailNoticeJson[];
}

export const CHANNEL_VERBS = {
  attend: homeVerb(
    {
      summary: "Say how a live agent stands, and wait for the owner's orders",
      example: 'attend 1a2b3c 1 probing',
      servedBy: [],
      answer: answerOf<AttendJson>(),
      waits: true,
      isInternal: true,
    },
    {
      session: line.describe("the agent's MCP server"),
      sequence: count.describe(
        'rises with each call, and a later call ends the wait of an earlier',
      ),
      state: oneOf(['probing', 'busy', 'ready', 'left']).describe('whether it can take an order'),
      seen: optional(line, 'wait until the digest is another than this'),
      order: optional(line, 'the order that the step is about'),
      step: optional(oneOf(['acknowledge', 'end']), 'what the agent does with the order'),
      reason: optional(line, 'why it ends the order'),
    },
  ),
};
