import { parseCommand } from '../../board/cli/command.js';
import type { AnswerWithoutOwner } from '../../board/client/ownerless.js';
import { Home } from '../../board/home/paths.js';
import { answerWithoutOwner } from '../../board/owner/ownerless.js';

export const answer: AnswerWithoutOwner = (call) =>
  answerWithoutOwner({ ...call, home: new Home(call.homePath), parseCommand });
