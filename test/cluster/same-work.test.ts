// The dispatcher's tests of lanes, repositories and a whole graph, with each worker on a runner.
import t from 'tap';
import { againOnRunners } from '../support/on-runners.js';

await againOnRunners(
  t,
  () => import('../dispatch/lanes.test.js'),
  () => import('../dispatch/repositories.test.js'),
  () => import('../dispatch/unattended.test.js'),
);
