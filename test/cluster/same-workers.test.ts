// The dispatcher's tests of workers, with each worker on a runner.
import t from 'tap';
import { againOnRunners } from '../support/on-runners.js';

await againOnRunners(t, () => import('../dispatch/workers.test.js'));
