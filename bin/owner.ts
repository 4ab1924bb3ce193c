import { installationIn } from '../board/client/installation.js';
import { Home } from '../board/home/paths.js';
import { startInBackground } from '../board/owner/start.js';

const [home] = process.argv.slice(2);
if (home === undefined)
  throw new Error('the owner is started by `supercode`, with the path of a home');

await startInBackground(
  new Home(home),
  installationIn(import.meta.dirname),
  async () => (await import('../board/cli/command.js')).parseCommand,
);
