import type { Installation } from '../board/client/installation.js';
import type { CommandRequest } from '../board/client/thin-client.js';
import { parseCommand } from '../board/cli/command.js';
import type { Output } from '../board/contract/printing.js';
import { Home } from '../board/home/paths.js';
import { answerWithoutOwner } from '../board/owner/ownerless.js';

/** Takes plain data: the thin client is another bundle, with classes of its own. */
export function answer(call: {
  request: CommandRequest;
  homePath: string;
  installation: Installation;
}): Promise<Output | null> {
  return answerWithoutOwner({ ...call, home: new Home(call.homePath), parseCommand });
}
