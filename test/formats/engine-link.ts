// Stands in for the engine, so that stored messages reach the code that reads them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Link, Task } from '../../board/cluster/link.js';
import { Sealer, secretIn } from '../../board/cluster/seal.js';

const key = readFileSync(join(import.meta.dirname, 'version-6/key'));
export const sealer = new Sealer(secretIn(key));

/** A link that gives one task, and the sealed result that the task is completed with. */
export function linkGiving(id: string, input: Uint8Array): { link: Link; result: Promise<Buffer> } {
  const tasks: Task[] = [{ id, input, token: input }];
  let link: unknown;
  const result = new Promise<Buffer>((resolve) => {
    link = {
      sealer,
      persist: (request) => request(),
      poll: async () => tasks.shift() ?? new Promise(() => {}),
      complete: async (_token, sealed) => resolve(sealed),
    };
  });
  return { link: link as Link, result };
}
