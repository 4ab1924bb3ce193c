import { installationIn } from '../../board/client/installation.js';
import type { RunFront } from '../../board/contract/front.js';
import { serveTools } from '../../board/mcp/server.js';

export const run: RunFront<'mcp'> = async ({ dist, cwd, root, board, actor }) => {
  await serveTools(installationIn(dist), { cwd, root, board, actor });
  return { value: null };
};
