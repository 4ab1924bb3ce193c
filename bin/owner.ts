// What a call runs to start an owner. Node compiles this file anew each time, so it stays small.
import { cacheSaved, loadBundle } from '../board/client/bundles.js';
import { forgetMallocSetting, tuneForOwning } from '../board/client/tuning.js';

const [home] = process.argv.slice(2);
if (home === undefined)
  throw new Error('the owner is started by `supercode`, with the path of a home');

forgetMallocSetting();
const { start } = loadBundle(__dirname, 'owner') as typeof import('./bundles/owner.js');
void start(home, __dirname).then(cacheSaved).then(tuneForOwning);
