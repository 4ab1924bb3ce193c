import { INSTRUCTIONS } from '../../board/cli/instructions.js';
import type { RunFront } from '../../board/contract/front.js';

export const run: RunFront<'instructions'> = () =>
  Promise.resolve({ value: { instructions: INSTRUCTIONS } });
