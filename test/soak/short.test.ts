// A short soak on each backing, and proof that the checker fails when the product's guards do.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import t, { type Test } from 'tap';
import { buildWith } from '../support/builds.js';
import { CHECKOUT, newProject } from '../support/project.js';
import { playLandingRound } from './landing-round.js';
import { playRound } from './round.js';
import { planRounds } from './soak.js';
import { BACKINGS, type Backing, INIT } from './stored.js';

for (const plan of planRounds(Number(process.env.SEED ?? 1), 12, BACKINGS)) {
  t.test(`${plan.backing}: nothing is lost, doubled, stale or started twice`, async (t) => {
    const { counts, violations, evidence } = await playRound(plan);
    t.strictSame(violations, [], evidence ?? 'no violation');
    t.equal(counts.kills, plan.kills);
    for (const name of [
      'writes acknowledged',
      'writes cut off',
      'hand saves',
      'reads checked',
      'workers started',
    ] as const)
      t.ok(counts[name] > 0, name);
  });
}

t.test('approvals: nothing lands twice, and nothing unapproved', async (t) => {
  const result = await playLandingRound(process.env.SEED ?? '1', 4, join(CHECKOUT, 'dist'));
  t.strictSame(result.violations, [], result.evidence ?? 'no violation');
  t.ok(result.landed >= 3, 'by verb, by hand and after a request for changes');
});

/** A killed owner saves no compiled code, so each of a round's would compile the build anew. */
async function fillCodeCache(t: Test, dist: string, backing: Backing): Promise<void> {
  const project = await newProject(t, undefined, INIT[backing], dist);
  const { id } = await project.json('create Card');
  await project.json(['comment', id, 'Text']);
  await project.json(['show', id]);
  await project.stop();
}

const GUARDS = [
  {
    name: 'answers to resent requests',
    backing: 'sqlite',
    // The owner also holds its answers back for a moment, so that a few kills are sure to hit one.
    off: [
      [/\banswerTo\(\s*\w+\s*\)\s*\{/, 'return'],
      [
        /async\s+respond\(\s*\w+,\s*channel\w*\s*\)\s*\{/,
        'return this.requests.respond(...arguments).then((r) => new Promise((done) => setTimeout(done, 40, r)))',
      ],
    ],
    found: /^doubled/m,
  },
  {
    name: 'the look at the stamp before a read',
    backing: 'markdown',
    off: [[/async\s+readyToRead\(\s*\)\s*\{/, 'if (this.phase === "recorded") return']],
    found: /^stale read/m,
  },
  {
    name: 'the merge of a save',
    backing: 'markdown',
    off: [[/\bverdict\(\s*\)\s*\{/, 'return { kind: "plain", editing: "typing" }']],
    found: /^lost: w/m,
  },
  {
    name: 'the adoption of a live worker',
    backing: 'sqlite',
    off: [[/async\s+adopt\(\s*\)\s*\{/, 'return { kind: "never_started" }']],
    found: /^double start/m,
  },
] as const;

for (const { name, backing, off, found } of GUARDS) {
  t.test(`without ${name}, the checker finds ${found}`, async (t) => {
    const dist = buildWith(t, { 'bundles/owner.cjs': off });
    await fillCodeCache(t, dist, backing);
    let violations = '';
    // Kills are timed by the machine, so a short round can miss.
    for (let seed = 1; seed <= 8 && !found.test(violations); seed += 1) {
      const [plan] = planRounds(seed, 2 + seed, [backing]);
      const result = await playRound({ ...plan!, dist, isAlone: true });
      violations = result.violations.join('\n');
      if (!result.evidence) continue;
      t.ok(existsSync(join(result.evidence, 'history.json')), 'the evidence is kept');
      rmSync(result.evidence, { recursive: true });
    }
    t.match(violations, found);
  });
}
