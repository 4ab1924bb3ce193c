import t from 'tap';
import { HomeLock } from '../../board/held/home-lock.js';
import { isAlive, newProject } from '../support/project.js';
import { until } from '../support/until.js';

t.test('one process has the lock, until it is killed', async (t) => {
  const project = await newProject(t);
  const path = project.path('.supercode/owner.lock');
  const pid = await project.ownerPid();
  t.equal(HomeLock.take(path), null);
  process.kill(pid, 'SIGKILL');
  const lock = await until('the lock is free', () => !isAlive(pid) && HomeLock.take(path));
  t.equal(lock.keep(), 'held');
  lock.release();
});
