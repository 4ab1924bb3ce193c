// `npm run bench [-- NAME…]`. Exits 1 if a figure is over its target.
import { backings } from './backings.js';
import { calls } from './calls.js';
import { dispatch } from './dispatch.js';
import { hostile } from './hostile.js';
import { mail } from './mail.js';
import { publishing } from './publishing.js';

const BENCHMARKS: Record<string, () => unknown> = {
  calls,
  backings,
  publishing,
  dispatch,
  mail,
  hostile,
};

const asked = process.argv.slice(2);
for (const name of asked.length > 0 ? asked : Object.keys(BENCHMARKS)) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`${name} is not one of ${Object.keys(BENCHMARKS).join(', ')}`);
  await benchmark();
}
