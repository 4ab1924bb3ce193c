// Sleep and jumps of the clock, as they bear on claims and on leased mail.
import t from 'tap';
import { Clock, HOUR } from '../support/clock.js';
import { Hermes } from '../support/hermes.js';
import { newProject, refusal } from '../support/project.js';
import { until } from '../support/until.js';

for (const backing of ['markdown', 'sqlite']) {
  t.test(`on ${backing}, a lease counts only the time in which it could be renewed`, async (t) => {
    const clock = new Clock(t);
    const project = await newProject(t, undefined, `init --backing ${backing}`);
    const [ada, bob] = [await project.connect(), await project.connect({ actor: 'bob' })];
    const { id, source } = await project.json('create Shed');
    await ada.call('claim', { id, ttl: 900 });
    await ada.call('message register', { name: 'ada' });
    await bob.call('message send', { to: 'ada', text: 'Which colour?' });
    const [letter] = await ada.call('message claim', { lease: 600 });
    const secondsLeft = async () => (await ada.call('runs', { id }))[0]!.claim_expires! - clock.now;

    for (const jump of [11 * HOUR, -20 * HOUR]) {
      clock.advance(jump);
      t.equal(await refusal(bob.call('claim', {})), 'nothing_ready');
      t.strictSame(await ada.call('message claim', {}), []);
      await until('the claim has as long as before', async () => {
        const left = await secondsLeft();
        return left > 800 && left < 903;
      });
    }
    if (backing === 'sqlite') {
      const hermes = new Hermes(t, source.path);
      const stored = hermes.task(id).claim_expires;
      t.ok(Math.abs(stored - clock.now - 900) < 100, 'Hermes sees the same expiry');
    }

    await project.json('stop');
    clock.advance(901);
    t.equal((await bob.call('claim', { ttl: 0.5 })).id, id, 'with no owner up, it runs out');
    t.equal((await ada.call('message claim', {}))[0]?.id, letter!.id);
    clock.advance(-HOUR);
    await until('a clock that is set back prolongs no claim', async () => {
      return (await ada.call('show', { id })).task.workflow_status === 'todo';
    });
    await t.test("the owner's upkeep has its own name as the author", async (t) => {
      const { events } = await ada.call('show', { id });
      const authors = events.filter(({ kind }) => kind === 'reclaimed').map(({ actor }) => actor);
      t.strictSame(authors, ['supercode', 'supercode']);
    });
  });
}

t.test('an idle time that is set holds although a claim can run out', async (t) => {
  const project = await newProject(t, '- [ ] Shed\n');
  await project.stop();
  await project.json('claim --ttl 900', { env: { SUPERCODE_OWNER_IDLE: '50ms' } });
  await until('it has left', () => project.liveOwners().length === 0);
  t.equal((await project.json('list'))[0].workflow_status, 'running');
});
