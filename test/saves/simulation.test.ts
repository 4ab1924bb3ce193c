// A short run of the simulation of saves. `npm run simulate` runs it in full.
import t from 'tap';
import { SEED } from '../backings/merge/chance.js';
import { Store } from '../backings/merge/stores.js';
import { boardOf, idOf } from '../support/project.js';
import { shortened } from '../support/scale.js';
import { type Save, judge } from './judge.js';
import { explain } from './report.js';
import { LEAST_MATCHING, type Outcome, simulate } from './simulation.js';

const SAVES = shortened(200, 100);

t.test('saves end as the merge with their true base would, and lose nothing', async (t) => {
  const outcomes: Outcome[] = [];
  for await (const outcome of simulate({ seed: SEED, saves: SAVES })) outcomes.push(outcome);
  const stale = outcomes.filter(({ isStale }) => isStale);
  const settings = new Set(stale.map(({ editor, layout }) => `${editor} ${layout}`));
  t.equal(settings.size, 6, 'each kind of editor made stale saves in both layouts');
  const violations = outcomes.filter((outcome) => outcome.violations.length > 0);
  t.equal(violations.length, 0, 'nothing is lost', { first: violations.slice(0, 3).map(explain) });
  const mismatches = outcomes.filter(({ isMatch }) => !isMatch);
  t.ok(1 - mismatches.length / SAVES >= LEAST_MATCHING, `${mismatches.length} of ${SAVES} differ`, {
    first: mismatches.slice(0, 5).map(explain),
  });
});

t.test('the judge fails what it should', async (t) => {
  const base = Store.of('sections', boardOf('w1x one', 'w2x two'));
  const typed = (files: Store) => files.edited('two', 'two w4x');
  const commented = base.edited('todo\n', 'todo\n\n### Comments\n\n- coder: w3x\n');
  const claimed = base.edited('todo', 'running');
  const warnings = [`a save took back a write to ${idOf(1)}; run \`restore\``];
  const faultsOf = async (save: Partial<Save>) => {
    const { isMatch, violations } = await judge({
      base,
      before: commented,
      after: typed(base),
      text: typed(base).read(),
      addsNothing: false,
      warnings: [],
      authors: new Map([
        ['w3x', 'agent'],
        ['w4x', 'typist'],
      ]),
      facts: [],
      restore: async () => typed(commented),
      ...save,
    });
    return [...(isMatch ? [] : ['mismatch']), ...violations.map((line) => line.split(':')[0])];
  };
  const claim = {
    name: 'claim',
    author: 'agent',
    card: { id: idOf(1), title: 'w1x one' },
    holds: ({ status }) => status === 'running',
  } as const;
  const cases: [string, Partial<Save>, string[]][] = [
    ['a right merge', { after: typed(commented) }, []],
    ['other blank lines', { after: typed(commented).edited('\n\n', '\n\n\n') }, []],
    ['other prose', { after: typed(commented).edited('Board', 'Plan') }, ['mismatch']],
    ['a dropped save', { after: commented }, ['mismatch', 'typed word lost']],
    ['a silent overwrite', {}, ['mismatch', 'not reported']],
    ['a warning with no card', { warnings: ['run `restore`'] }, ['mismatch', 'not reported']],
    ['a reported overwrite', { warnings }, ['mismatch']],
    [
      'a vain restore',
      { warnings, restore: async () => typed(base) },
      ['mismatch', 'not restored'],
    ],
    [
      'a lost claim',
      { before: claimed, facts: [claim] },
      ['mismatch', 'not reported', 'not restored'],
    ],
  ];
  for (const [name, save, faults] of cases) t.strictSame(await faultsOf(save), faults, name);
});
