// A killed process loses nothing that it has written, so only these tests see a missing fsync.
import { createRequire } from 'node:module';
import t, { type Test } from 'tap';
import { DatabaseFile } from '../../board/backings/sqlite/board-connection.js';
import { Boards } from '../../board/held/boards.js';
import type { Draft } from '../../board/held/draft.js';
import { Home } from '../../board/home/paths.js';
import { change } from '../../board/model/change.js';
import { WorkflowError } from '../../board/model/errors.js';
import { OwnerLog } from '../../board/owner/log.js';
import { LocalState } from '../../board/state/local-state.js';
import { newProject, refusal } from '../support/project.js';
import { resourcesOf } from '../support/resources.js';

const { beforeEachFileStep } = createRequire(import.meta.url)('../faults/steps.cjs');

const project = await newProject(t);
const cards: Record<string, any> = {};
for (const backing of ['markdown', 'files', 'sqlite']) {
  await project.json(`init --board ${backing} --backing ${backing}`);
  cards[backing] = await project.json(`create One --board ${backing}`);
}
await project.stop();

async function hold(t: Test, backing: string) {
  const home = new Home(project.path('.supercode'));
  const state = new LocalState(home.state, (line) => t.fail(line));
  const around = resourcesOf(home, state, new OwnerLog(home.log, false));
  const boards = new Boards(home, around, () => async () => {});
  t.teardown(() => boards.close().then(() => state.close()));
  const board = boards.board(backing);
  await board.readyToRead();
  const card = () => board.cards.get(cards[backing].id)!;
  const edit = (draft: Draft, more: object) =>
    draft.edit(change('edited', card(), { ...card(), ...more }));
  return { board, card, edit };
}

for (const backing of ['markdown', 'files']) {
  t.test(`${backing}: a file and then its folder are fsynced before the answer`, async (t) => {
    const { board, edit } = await hold(t, backing);
    const steps: string[] = [];
    const stop = beforeEachFileStep((step: string) => steps.push(step));
    await board
      .write({ actor: 'ada', run: (draft) => edit(draft, { title: 'Two' }) })
      .finally(stop);
    t.strictSame(
      steps.flatMap((step) => /^(write|fsync|rename)/.exec(step)?.[1] ?? []),
      ['write', 'fsync', 'rename', 'fsync'],
    );
  });
}

// SQLite calls fsync from C, where a test cannot see it.
t.test('a database is set to fsync each commit', async (t) => {
  const file = new DatabaseFile(cards.sqlite.source.path);
  const FULL = 2;
  t.equal(file.connection.value('PRAGMA board.synchronous'), FULL);
  file.close();
});

t.test('a write that is refused half way leaves nothing', async (t) => {
  const { board, card, edit } = await hold(t, 'markdown');
  const halfWay = (draft: Draft) => {
    edit(draft, { title: 'Refused' });
    throw new WorkflowError('usage', 'no', 'None.');
  };
  const outcomes = await Promise.all([
    refusal(board.write({ actor: 'ada', run: halfWay })),
    refusal(board.write({ actor: 'bo', run: (draft) => edit(draft, { body: 'Allowed' }) })),
  ]);
  t.strictSame(outcomes, ['usage', 'not refused']);
  t.not(card().title, 'Refused');
  t.match(
    project.read(cards.markdown.source.path.slice(project.root.length)),
    /^(?!.*Refused).*Allowed/s,
  );
});
