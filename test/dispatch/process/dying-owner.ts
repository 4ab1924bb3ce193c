// An owner for tests to kill: starts one launch, and with `die` is killed right after the handover.
import { LocalLauncher } from '../../../board/dispatch/process/local-launcher.js';
import { Home } from '../../../board/home/paths.js';

const [home, supervisorScript, launch, fate] = process.argv.slice(2) as [
  string,
  string,
  string,
  string,
];
const launcher = new LocalLauncher({ home: new Home(home), supervisorScript, log: console.error });
void launcher.start(JSON.parse(launch));
if (fate === 'die') process.kill(process.pid, 'SIGKILL');
