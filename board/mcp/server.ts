// The MCP server on standard input and output, from its start until the host has gone.
import { PassThrough } from 'node:stream';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Launch } from '../contract/front.js';
import { inertLine } from '../contract/printing.js';
import { messageOf } from '../model/errors.js';
import { excerpt } from '../model/text.js';
import { type Call, callTool } from './calls.js';
import { Channel } from './channel/channel.js';
import { CHANNEL_INSTRUCTIONS } from './channel/messages.js';
import { registerOrderTools } from './channel/order-tools.js';
import { registerVerbs } from './tool-list.js';

/** How long the calls under way get once input has ended. */
const GRACE_MS = 1500;

const INSTRUCTIONS = `A task board and its mail. To do a card: claim it, read its context, \
heartbeat while you work, tick its acceptance items, then complete or request-review. \
Leave out \`board\` for the current board. Where an answer names a command or a --flag, use the \
tool or the argument of that name. \`where\` takes a query as in GitHub's search, such as \
\`is:open label:api,web -assignee:ada (priority:>=high OR due:<today) invoice\`.`;

function warn(error: unknown): void {
  process.stderr.write(`warning: ${inertLine(excerpt(messageOf(error), 200))}\n`);
}

function newServer(version: string, call: Call, channel: Channel | null): McpServer {
  const hasChannel = channel?.hasChannel;
  const server = new McpServer(
    { name: 'supercode-workflow', version },
    {
      instructions: hasChannel ? `${INSTRUCTIONS}\n\n${CHANNEL_INSTRUCTIONS}` : INSTRUCTIONS,
      capabilities: {
        tools: { listChanged: false },
        ...(hasChannel && { experimental: { 'claude/channel': {} } }),
      },
    },
  );
  registerVerbs(server, call);
  if (channel) registerOrderTools(server, channel);
  return server;
}

/** Not by `serveStdio`, which would agree to MCP 2026-07-28. Claude Code has no channels on that. */
async function serveChannel(
  server: McpServer,
  channel: Channel,
  transport: StdioServerTransport,
): Promise<void> {
  server.server.onerror = warn;
  server.server.oninitialized = (): void =>
    channel.start((params) => {
      const method = 'notifications/claude/channel';
      server.server.notification({ method, params: { ...params } }).catch(warn);
    });
  await server.connect(transport);
}

async function sendLastAnswers(underWay: ReadonlySet<Promise<unknown>>): Promise<void> {
  // The library needs one event loop turn to start a call, and one to write its answer.
  await setImmediate();
  await Promise.all(underWay);
  await setImmediate();
  await new Promise((resolve) => process.stdout.write('', resolve));
}

/** Settles when the host has gone. */
export async function serveTools(launch: Launch<'mcp'>): Promise<void> {
  const { release } = launch.installation.version;
  // A worker's host may read the same settings as a live agent's, and it has its card already.
  const channel = process.env['SUPERCODE_RUN'] ? null : new Channel(launch, warn);
  const underWay = new Set<Promise<unknown>>();
  const call: Call = (verb, given) => {
    const answered = channel?.callTool(verb, given) ?? callTool(launch, verb, given);
    underWay.add(answered);
    return answered.finally(() => underWay.delete(answered));
  };
  // The transport drops its calls when its input ends, so it is not told of the end.
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  const transport = new StdioServerTransport(input, process.stdout);
  const hostGone = new Promise((resolve) => {
    process.stdin.once('end', resolve).once('close', resolve).on('error', warn);
    // The transport pauses its input when it gives up, as on a line that is too long.
    input.once('pause', resolve);
    // Hosts also stop their servers by a signal, and the owner should hear that an agent has gone.
    channel?.onAttending(() =>
      process.once('SIGTERM', resolve).once('SIGINT', resolve).once('SIGHUP', resolve),
    );
  });
  if (channel?.hasChannel)
    await serveChannel(newServer(release, call, channel), channel, transport);
  else serveStdio(() => newServer(release, call, channel), { transport, onerror: warn });
  await hostGone;
  channel?.takeNoMore();
  await Promise.race([sendLastAnswers(underWay), setTimeout(GRACE_MS)]);
  if (channel) await Promise.race([channel.leave(), setTimeout(GRACE_MS)]);
}
