// `npm run bench [-- NAME… SIZE…]`. Exits 1 if a figure misses its target.
import { calls } from './calls.js';
import { cluster } from './cluster.js';
import { dispatch } from './dispatch.js';
import { fleet } from './fleet.js';
import { hostile } from './hostile.js';
import { importing } from './importing.js';
import { limits } from './limits.js';
import { mail } from './mail.js';
import { merge } from './merge.js';
import { order } from './order.js';
import { publishing } from './publishing.js';
import { queries } from './queries.js';
import { rules } from './rules.js';
import { stalls } from './stalls.js';
import { throughput } from './throughput.js';
import { update } from './update.js';
import { web, webDiff } from './web.js';

const words = process.argv.slice(2);
const sizes = words.map(Number).filter((size) => size > 0);
const asked = words.filter((word) => !Number(word));

const BENCHMARKS: Record<string, () => unknown> = {
  calls: () => calls(sizes.length > 0 ? sizes : undefined),
  queries: () => queries(sizes.length > 0 ? sizes : undefined),
  throughput,
  publishing,
  dispatch,
  cluster: () => cluster(sizes[0]),
  fleet,
  mail,
  merge,
  hostile,
  import: () => importing(sizes.length > 0 ? sizes : undefined),
  limits,
  rules: () => rules(sizes.length > 0 ? sizes : undefined),
  order: () => order(sizes.length > 0 ? sizes : undefined),
  update: () => update(sizes.length > 0 ? sizes : undefined),
  stalls: () => stalls(sizes.length > 0 ? sizes : undefined),
  web,
  'web-diff': webDiff,
};

for (const name of asked.length > 0 ? asked : Object.keys(BENCHMARKS)) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`${name} is not one of ${Object.keys(BENCHMARKS).join(', ')}`);
  await benchmark();
}
