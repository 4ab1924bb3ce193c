import type { Launch } from '../../board/contract/front.js';

export async function run(launch: Launch<'runner'>): Promise<unknown> {
  const { runRunner } = await import('../../board/cluster/runner/run.js');
  return runRunner(launch);
}
