// A save that comes between the owner's last look at a file and its own write.
import { closeSync, openSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { temporaryFolder } from '../../support/folders.js';
import { matches } from '../../support/matches.js';
import { newProject } from '../../support/project.js';
import { until } from '../../support/until.js';
import { A, B, SECTIONS, board, open } from './edited-board.js';
import { askingGit } from './slow-git.js';

const SWAP_PLAN = join(temporaryFolder(t), 'plan');
const NODE_OPTIONS = `--require ${JSON.stringify(join(import.meta.dirname, 'late-save.cjs'))}`;
Object.assign(process.env, { SWAP_PLAN, NODE_OPTIONS });

for (const backing of ['markdown', 'files']) {
  t.test(`${backing}: a save in the last moment is merged, also after a crash`, async (t) => {
    const { call } = await open(await newProject(t, undefined, `init --backing ${backing}`));
    for (const how of ['by rename', 'in place']) {
      for (const isKilled of [false, true]) {
        const { id, source } = await call('create', { title: 'Alpha' });
        const names = readdirSync(dirname(source.path));
        const text = readFileSync(source.path, 'utf8').replace('Alpha', 'By hand');
        writeFileSync(SWAP_PLAN, JSON.stringify({ target: source.path, text, how, isKilled }));
        await call('comment', { id, text: 'By verb' });
        const both = { task: { title: 'By hand' }, comments: [{ body: 'By verb' }] };
        matches(t, await call('show', { id }), both, `${how}, killed: ${isKilled}`);
        t.strictSame(readdirSync(dirname(source.path)), names);
      }
    }
  });

  t.test(`${backing}: a save cannot have come from a merge that was not written yet`, async (t) => {
    const { call } = await open(await newProject(t, undefined, `init --backing ${backing}`));
    for (const isKilled of [false, true]) {
      const { id, source } = await call('create', { title: 'Alpha', body: 'Today: nap' });
      // The two saves share so many words that the second looks like a correction of the first.
      const [first, second] = ['bank', 'vet'].map((who) => `remember to call the ${who} and nap`);
      const text = readFileSync(source.path, 'utf8').replace('Today: nap', `Today: ${first}`);
      const plan = {
        target: source.path,
        text,
        how: 'by rename',
        nextEdit: ['Today: nap', `Today: ${second}`],
        isKilled,
      };
      writeFileSync(SWAP_PLAN, JSON.stringify(plan));
      await call('comment', { id, text: 'By verb' });
      await call('check');
      const both = {
        task: { body: `Today: ${second}` },
        comments: [{ body: 'By verb' }, { body: new RegExp(`^Conflict[^]*${first}`) }],
      };
      matches(t, await call('show', { id }), both, `killed: ${isKilled}`);
    }
  });
}

t.test('a save in the last moment is merged while an earlier one waits for git', async (t) => {
  const project = await askingGit(t);
  const text = project.read().replace('One', 'One, by hand');
  const plan = { target: project.path('BOARD.md'), text, how: 'by rename' };
  writeFileSync(SWAP_PLAN, JSON.stringify(plan));
  await project.json(['comment', B, 'Meanwhile', '--as', 'agent']);
  project.write('gate', '');
  await until('it is merged', () => project.read().includes('Report'));
  t.match(project.read(), /One, by hand[^]*Report[^]*Typed[^]*Meanwhile/);
});

for (const owner of ['up', 'stopping']) {
  t.test(
    `a save into the file that a write replaced is merged, with the owner ${owner}`,
    async (t) => {
      const { project, call } = await board(t);
      const editor = openSync(project.path('BOARD.md'), 'r+');
      await call('assign', { id: A, name: 'coder' });
      writeFileSync(editor, SECTIONS.replace('status: todo', 'status: todo\nassignee: lin'));
      closeSync(editor);
      if (owner === 'stopping') await call('stop');
      matches(t, await call('show', { id: A }), {
        task: { assignee: 'lin' },
        comments: [{ body: /^Conflict[^]*coder/ }],
      });
      t.strictSame(await call('check'), []);
    },
  );
}

t.test('where files cannot be swapped, writes go on and `status` says so', async (t) => {
  const { project, call } = await board(t);
  matches(t, (await call('status')).boards, [{ save_risk: null }]);
  await call('stop');
  writeFileSync(SWAP_PLAN, JSON.stringify({ refusal: 'EINVAL' }));
  t.teardown(() => rmSync(SWAP_PLAN, { force: true }));
  await call('list');
  t.match(
    (await project.run('status')).stdout,
    /risk +this file system cannot swap .* can be lost/,
  );
  await call('comment', { id: A, text: 'By verb' });
  t.match(project.read(), 'By verb');
  t.strictSame(readdirSync(project.root).toSorted(), ['.supercode', 'BOARD.md']);
});
