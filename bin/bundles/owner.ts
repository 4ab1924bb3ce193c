import { installationIn } from '../../board/client/installation.js';
import { Home } from '../../board/home/paths.js';
import { startInBackground } from '../../board/owner/start.js';

export function start(homePath: string, dist: string): Promise<void> {
  return startInBackground(
    new Home(homePath),
    installationIn(dist),
    async () => (await import('../../board/cli/command.js')).parseCommand,
  );
}
