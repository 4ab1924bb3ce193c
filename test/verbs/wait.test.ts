import t from 'tap';
import { Clock, HOUR } from '../support/clock.js';
import { boardOf, idOf, newProject, refusal } from '../support/project.js';

t.test('wait', async (t) => {
  const clock = new Clock(t);
  const project = await newProject(t, boardOf('First', 'Second'));
  const [waiter, other] = [await project.connect(), await project.connect()];
  const [first, second] = [idOf(1), idOf(2)];
  const wait = (id: string, query: string, timeout = 30) =>
    waiter.call('wait', { id, query, timeout });

  t.equal((await wait(first, 'is:ready', 0.001)).id, first, 'returns at once on a match');
  t.equal(await refusal(wait(first, 'is:done', 0.05)), 'timed_out');
  t.equal(await refusal(wait(first, 'staus:done')), 'usage', 'a mistyped key is refused');
  t.equal(await refusal(wait(idOf(3), 'is:done')), 'not_found');

  const closed = wait(first, 'is:closed');
  await other.call('comment', { id: first, text: 'Not yet' });
  await other.call('archive', { ids: [first] });
  t.equal((await closed).archived, true, 'outlasts other changes, and sees an archived card');

  const edited = wait(second, 'status:review');
  await other.call('show', { id: second });
  project.edit(/(Second\nstatus: )todo/, '$1review');
  t.equal((await edited).status, 'review', 'sees a hand edit');

  const whole = project.read();
  project.write('BOARD.md', whole.slice(0, whole.indexOf('## ')));
  const overSave = wait(second, 'status:review').catch((error) => error);
  await waiter.call('list', {});
  project.write('BOARD.md', whole);
  t.equal((await overSave).id, second, 'half a save is not taken for a deletion');

  const pid = await project.ownerPid();
  const late = refusal(wait(second, 'is:done', 600));
  const mail = waiter.call('message inbox', { wait: true, timeout: 600 });
  await waiter.call('message inbox', { wait: true, timeout: 0.05 });
  clock.advance(HOUR);
  process.kill(pid, 'SIGKILL');
  t.strictSame(await Promise.all([late, mail]), ['timed_out', []], 'a new owner keeps the time');
});
