import t from 'tap';
import { Deadlines } from '../../board/held/deadlines.js';
import { until } from '../support/until.js';

t.test('once the deadlines are closed, the timer wakes nothing', async (t) => {
  const log = { line() {}, step: (_, work) => work(), failure: (name) => t.fail(name) };
  const woken: string[] = [];
  const [open, closed, setLate] = [new Deadlines(log), new Deadlines(log), new Deadlines(log)];
  setLate.close();
  for (const [name, deadlines] of Object.entries({ closed, setLate, open }))
    deadlines.set(name, Date.now(), () => woken.push(name));
  closed.close();
  // Timers that are due together fire in the order in which they were set.
  await until('the open one has woken', () => woken.includes('open'));
  t.strictSame(woken, ['open']);
});
