import t from 'tap';
import { QUIET_MS } from '../../board/backings/backing.js';
import { Clock, HOUR } from '../support/clock.js';
import { boardOf, idOf, newProject, refusal } from '../support/project.js';
import { until } from '../support/until.js';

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
  const overSave = await until('a save is finished in time', async () => {
    const began = performance.now();
    project.write('BOARD.md', whole.slice(0, whole.indexOf('## ')));
    const answer = wait(second, 'status:review').catch((error) => error);
    await waiter.call('list', {});
    project.write('BOARD.md', whole);
    // On a stalled machine the half has stood for long enough to count, so it is tried again.
    const isInTime = performance.now() - began < QUIET_MS;
    const outcome = await answer;
    return isInTime && outcome;
  });
  t.equal(overSave.id, second, 'half a save is not taken for a deletion');

  const pid = await project.ownerPid();
  const late = refusal(wait(second, 'is:done', 600));
  const mail = waiter.call('message inbox', { wait: true, timeout: 600 });
  // Their deadlines are stored once they have waited for a second.
  await waiter.call('message inbox', { wait: true, timeout: 1.2 });
  clock.advance(HOUR);
  process.kill(pid, 'SIGKILL');
  t.strictSame(await Promise.all([late, mail]), ['timed_out', []], 'a new owner keeps the time');
});
