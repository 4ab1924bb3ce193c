// What is stored beside the cards, on a remote and on a forge. Never change a `version-*` folder.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { readWorkflow } from '../../board/backings/workflow-file/read-workflow.js';
import { Ledger } from '../../board/forge/issues/ledger.js';
import { DELETED, closingMarker, pushedFrom } from '../../board/forge/issues/posts.js';
import { IssueRecords } from '../../board/forge/issues/records.js';
import { hasLaterMarker, hasMarker, markerIn } from '../../board/forge/markers.js';
import { markerOf } from '../../board/forge/pulls/wording.js';
import { Home } from '../../board/home/paths.js';
import { BLANK_CARD } from '../../board/model/card.js';
import type { ForgeSettings } from '../../board/model/forge-settings.js';
import { LocalState } from '../../board/state/local-state.js';
import { temporaryFolder } from '../support/folders.js';
import { Repo, cloneOf } from '../support/git.js';
import { matches } from '../support/matches.js';
import { Project } from '../support/project.js';
import { until } from '../support/until.js';
import { copyOfFixture } from './fixtures.js';

t.test('ranks, saved views and kept versions of version 7 are read', async (t) => {
  const project = copyOfFixture(t, '7-boards');
  for (const board of ['files', 'sqlite']) {
    matches(
      t,
      await project.json(`list --sort board --board ${board}`),
      ['Second', 'Fourth', 'Third', 'First'].map((title) => ({ title })),
    );
  }
  for (const board of ['default', 'files', 'sqlite']) {
    const view = { name: 'ordinals', query: 'Third or Fourth', shared: true, error: null };
    matches(t, await project.json(`views --board ${board}`), [view]);
  }
  project.write('BOARD.md', project.read('old-buffer.md').replace('— Second', '— Typed'));
  await until('the old buffer is merged', () => /Typed[^]*Written since/.test(project.read()));
});

t.test('a workflow file may name format 1, and a later one is refused as such', async (t) => {
  matches(t, readWorkflow('format: 1\nlanes: { Doing: running }'), {
    definition: { lanes: [{ name: 'Doing' }] },
  });
  matches(t, readWorkflow('format: 2\nswimlanes: []'), { problem: /only format 1, so upgrade/ });
});

t.test('a new clone reads the history, the offer and the pushed work on a remote', async (t) => {
  const remote = new Repo(temporaryFolder(t));
  remote.git('clone', '--mirror', join(import.meta.dirname, 'version-7-remote/remote.bundle'), '.');
  const project = new Project(t, cloneOf(t, remote).root);
  await project.init('init --branch board');
  const [{ id, created_by: author }] = await project.json('list');
  t.equal(author, 'ada');
  matches(t, await project.json(['runs', id]), [
    { machine: 'server', outcome: 'review_requested', cost: 0.25, tokens: 50 },
  ]);
  matches(t, await project.json(['diff', id]), {
    source: 'remote',
    reviewed: '3c897374cf0d',
    total: { files: 1, additions: 1 },
  });
});

t.test("a forge's markers are read, and those of a later version are known as such", async (t) => {
  for (const fixture of ['version-7-forge', 'version-1-markers']) {
    const posts = readFileSync(join(import.meta.dirname, fixture, 'posts.json'), 'utf8');
    const { pull, closing, deletion, pushed } = JSON.parse(posts);
    t.strictSame([pull, closing, deletion].map(markerIn), [
      markerOf('default', { ...BLANK_CARD, id: 't_604ad36ec4d6' }),
      closingMarker(1),
      DELETED,
    ]);
    t.strictSame(pushedFrom(pushed), { board: 'default', id: 't_ce5fecfd' });
  }
  const readings = ['v1', 'v2', 'v10'].map((version) => {
    const post = `<!-- supercode ${version} ${DELETED} -->`;
    return [hasMarker(post), hasLaterMarker(post), markerIn(post)];
  });
  t.strictSame(readings, [
    [true, false, DELETED],
    [true, true, null],
    [true, true, null],
  ]);
});

t.test("a home's records and ledger of issues are read", async (t) => {
  const project = copyOfFixture(t, '7-forge');
  const home = new Home(project.path('.supercode'));
  const recordsIn = (path: string) => {
    const state = new LocalState(path, (line) => t.fail(line));
    t.teardown(() => state.close());
    return new IssueRecords(state, { url: 'http://127.0.0.1', repo: 'acme/shop' } as ForgeSettings);
  };
  matches(t, recordsIn(home.state).all.get(1), {
    facts: { state: 'open', isWanted: true },
    link: { board: 'default', id: 't_604ad36ec4d6' },
  });
  const afterLoss = recordsIn(project.path('empty.db'));
  new Ledger(home, afterLoss).recover(new Map());
  t.strictSame([...afterLoss.all.keys()], [1, 5]);
  project.edit('"format":1', '"format":99', '.supercode/kanban/issue-cards.json');
  t.throws(() => new Ledger(home, afterLoss).recover(new Map()), /from a later release/);
});
