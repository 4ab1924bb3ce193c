// The verbs that start another front end, or describe one. They run in the caller's process.
import * as z from 'zod';
import { count, flag, line, oneOf } from './inputs.js';
import { answerOf, callerVerb, optional } from './verb-spec.js';

export const FRONT_VERBS = {
  ui: callerVerb(
    {
      summary: 'Serve the live web board on this machine, and print its address',
      everyday: 12,
      details: 'It runs until it is interrupted. Whoever has the address can change the board.',
      example: 'ui --port 8080 --no-open',
      servedBy: [],
      answer: answerOf<never>(),
    },
    {
      port: optional(
        count.refine((given) => given < 65_536, 'is not a port; the highest is 65535'),
        'the port to listen on; any free one by default',
      ),
      no_open: optional(flag, 'do not open a browser'),
    },
  ),
  mcp: callerVerb(
    {
      summary: 'Serve the card and mail verbs as MCP tools, on standard input and output',
      details:
        'It runs until its input ends, and starts even where there is no board yet. In a host with no channels, the agent takes orders with the tool order_wait.',
      example: 'mcp --as coder',
      servedBy: [],
      answer: answerOf<never>(),
    },
    {
      channel: optional(
        flag,
        'push the cards of the worker that --as names to the host, as orders',
      ),
    },
  ),
  runner: callerVerb(
    {
      summary: "Run a pool's workers on this machine, for a dispatcher on another",
      details:
        'It needs no board, and keeps its own files under --root. TERM lets its workers finish, and a second signal stops them.',
      example: 'runner --config runner.yaml',
      servedBy: [],
      answer: answerOf<{ key_file: string }>(),
    },
    {
      config: optional(line, "the runner's settings; runner.yaml by default"),
      new_key: optional(line, 'only write a new shared key to this file'),
    },
  ),
  instructions: callerVerb(
    {
      summary: 'Print a short guide for a coding agent, fit for AGENTS.md',
      example: 'instructions',
      servedBy: [],
      answer: answerOf<{ instructions: string }>(),
    },
    {},
  ),
  completion: callerVerb(
    {
      summary: 'Print the script that completes verbs, flags and card ids in a shell',
      details: 'Add it to ~/.bashrc or ~/.zshrc.',
      example: 'completion bash',
      positionals: ['shell', 'words'],
      servedBy: [],
      answer: answerOf<{ lines: string[] }>(),
    },
    {
      shell: oneOf(['bash', 'zsh']).describe('bash or zsh'),
      words: optional(
        z.array(z.string()),
        'only for the script, which passes the line to complete',
      ),
    },
  ),
};
