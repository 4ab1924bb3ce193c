// A short soak on runners, and proof that its checker fails when the product does.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { buildWith } from '../support/builds.js';
import { CHECKOUT } from '../support/project.js';
import { temporalSkip } from '../support/temporal.js';
import { FAULTS, playClusterRound } from './cluster-round.js';

const skip = temporalSkip();
const seed = process.env.SEED ?? '1';

t.test(
  'after each kind of fault, no card had two workers or lost a report',
  { skip },
  async (t) => {
    const plan = { seed, faults: FAULTS.length, dist: join(CHECKOUT, 'dist') };
    const { counts, violations, evidence } = await playClusterRound(plan);
    t.strictSame(violations, [], evidence ?? 'no violation');
    for (const [name, count] of Object.entries(counts)) t.ok(count > 0, name);
  },
);

/** The runner tells a worker that its comment is stored, and never sends it. */
const ACKNOWLEDGE_UNSENT = `if (arguments[0].call?.argv?.includes("comment"))
  return { reply: { type: "printed", code: 0, stderr: "" } }`;

t.test(
  'with no lease and a relay that drops comments, the checker finds both',
  { skip },
  async (t) => {
    const dist = buildWith(t, {
      'supervisor.cjs': [[/\bhasLapsed\(\s*\)\s*\{/, 'return false']],
      'add-ons/cluster.cjs': [[/async\s+forward\(\s*\w+,\s*\w+\s*\)\s*\{/, ACKNOWLEDGE_UNSENT]],
    });
    const stopAt = /^two workers/m;
    const plan = { seed, faults: 8, dist, kinds: ['freeze a runner'], stopAt } as const;
    const { violations, evidence } = await playClusterRound(plan);
    if (evidence) rmSync(evidence, { recursive: true });
    t.match(violations.join('\n'), stopAt);
    t.match(violations.join('\n'), /^lost: the comment/m);
  },
);
