// `npm run soak [-- --seed N --kills N --backing B --faults N --cluster --node-caller]`.
// Exits 1 on a violation, or if it tried nothing.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { skipNative, usualCaller } from '../support/callers.js';
import { CHECKOUT } from '../support/project.js';
import { temporalSkip } from '../support/temporal.js';
import { playClusterRound } from './cluster-round.js';
import { COUNTED, noCounts } from './history.js';
import { playLandingRound } from './landing-round.js';
import { type Plan, playRound } from './round.js';
import { leftUntried, planRounds } from './soak.js';
import { BACKINGS } from './stored.js';

const INTERRUPTED = 130;
const MOST_SHOWN = 20;
const KILLS_FOR_EACH_IN_LANDING = 10;

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    kills: { type: 'string', default: '1000' },
    backing: { type: 'string' },
    faults: { type: 'string', default: '200' },
    cluster: { type: 'boolean', default: false },
    'node-caller': { type: 'boolean', default: false },
  },
});
const backings = BACKINGS.filter((each) => each === (values.backing ?? each));
const areCounts = [values.kills, values.faults].every((count) => /^[1-9]\d*$/.test(count));
if (!/^\d+$/.test(values.seed) || !areCounts || backings.length === 0) {
  const choices = `[--backing ${BACKINGS.join('|')}] [--faults N] [--cluster] [--node-caller]`;
  console.error(`usage: npm run soak -- [--seed N] [--kills N] ${choices}`);
  process.exit(2);
}

process.env.TEST_CALLER = values['node-caller'] || skipNative ? 'node' : 'native';

const interrupted = new Promise<void>((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      process.exitCode = INTERRUPTED;
      resolve();
    });
  }
});

function describe({ backing, isOnOwnBranch, claimsThroughGit }: Plan): string {
  if (backing === 'sqlite') return backing;
  const branch = isOnOwnBranch ? 'own branch' : 'checked-out branch';
  return `${backing}, ${branch}, ${claimsThroughGit ? 'claims through git' : 'jobs by machine'}`;
}

function reportViolations(violations: readonly string[], evidence: string | null): void {
  for (const violation of violations.slice(0, MOST_SHOWN)) console.log(`  ${violation}`);
  if (evidence) console.log(`The evidence is in ${evidence}`);
  if (evidence) process.exitCode ??= 1;
}

const seconds = () => `${Math.round(performance.now() / 1000)} s`;

async function soakBoards(): Promise<void> {
  const totals = new Map(backings.map((backing) => [backing, noCounts()]));
  console.log(`seed ${values.seed}, ${values.kills} kills, through the ${usualCaller()} caller`);
  for (const plan of planRounds(Number(values.seed), Number(values.kills), backings)) {
    const { counts, violations, evidence } = await playRound(plan, interrupted);
    for (const name of COUNTED) totals.get(plan.backing)![name] += counts[name];
    console.log(
      `${seconds()}: ${describe(plan)}: ${counts.kills} kills, ${counts['writes merged between kills']} writes merged, ${violations.length} violations`,
    );
    reportViolations(violations, evidence);
    if (process.exitCode === INTERRUPTED) break;
  }

  if (values.backing === undefined && process.exitCode !== INTERRUPTED) {
    const kills = Math.ceil(Number(values.kills) / KILLS_FOR_EACH_IN_LANDING);
    const result = await playLandingRound(values.seed, kills, join(CHECKOUT, 'dist'));
    const { landed, violations, evidence } = result;
    console.log(
      `${seconds()}: approvals: ${result.kills} more kills, ${landed} cards landed, ${violations.length} violations`,
    );
    reportViolations(violations, evidence);
  }

  const row = (name: string) =>
    Object.fromEntries([...totals].map(([backing, counts]) => [backing, counts[name as never]]));
  console.table(Object.fromEntries(COUNTED.map((name) => [name, row(name)])));
  for (const [backing, counts] of process.exitCode ? [] : totals) {
    for (const name of leftUntried(backing, counts)) {
      console.log(`${backing} had no ${name}; give it more kills`);
      process.exitCode = 1;
    }
  }
}

async function soakCluster(): Promise<void> {
  console.log(`seed ${values.seed}, ${values.faults} faults in a cluster`);
  const plan = { seed: values.seed, faults: Number(values.faults), dist: join(CHECKOUT, 'dist') };
  const { counts, resumed, violations, evidence } = await playClusterRound(plan, interrupted);
  console.log(`${seconds()}: runners: ${violations.length} violations`);
  reportViolations(violations, evidence);
  console.table({ ...counts, 'paused cards resumed': resumed });
  for (const [name, count] of process.exitCode ? [] : Object.entries(counts)) {
    if (count > 0) continue;
    console.log(`the cluster had no "${name}"; give it more faults`);
    process.exitCode = 1;
  }
}

if (!values.cluster) await soakBoards();
const isClusterDue = values.backing === undefined && process.exitCode !== INTERRUPTED;
if (values.cluster || (isClusterDue && !temporalSkip())) await soakCluster();
console.log(`seed ${values.seed}: ${process.exitCode ? 'did not pass' : 'passed'} in ${seconds()}`);
