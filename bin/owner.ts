// The script that a caller spawns to start an owner. It has no compile cache, so keep it small.
import { runBundle } from '../board/client/bundles.js';
import { forgetMallocSetting, tuneForOwning, tuneForStarting } from '../board/client/tuning.js';

const [home] = process.argv.slice(2);
if (home === undefined)
  throw new Error('the owner is started by `supercode`, with the path of a home');

forgetMallocSetting();
const bundle = runBundle(__dirname, 'owner');
if (bundle.isCached) tuneForStarting();
const { start, warmUp } = bundle.exports as typeof import('./bundles/owner.js');
// A process that loses the race for the lock exits inside `start`. It must not write the cache,
// since it has compiled almost nothing.
void start(home, __dirname)
  .then(() => bundle.saveCache(warmUp))
  .then(tuneForOwning);
