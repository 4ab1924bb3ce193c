import { complete } from '../../board/cli/completion.js';
import type { RunFront } from '../../board/contract/front.js';
import { toWorkflowError } from '../../board/model/errors.js';

export const run: RunFront<'completion'> = (launch) =>
  complete(launch).then(
    (lines) => ({ value: { lines } }),
    (error: unknown) => ({ error: toWorkflowError(error).toJSON() }),
  );
