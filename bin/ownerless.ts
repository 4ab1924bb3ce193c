import { parseCommand } from '../board/cli/command.js';
import type { Output } from '../board/contract/printing.js';
import { type OwnerlessCall, answerWithoutOwner } from '../board/owner/ownerless.js';

export function answer(call: Omit<OwnerlessCall, 'parseCommand'>): Promise<Output | null> {
  return answerWithoutOwner({ ...call, parseCommand });
}
