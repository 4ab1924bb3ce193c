// Builds the service from the settings. The owner reaches all of this folder through here.
import type { ForgeSettings } from '../model/forge-settings.js';
import type { Forge } from './forge.js';
import type { Clock, ForgeHost, ForgePart, Session } from './part.js';
import { Pulls } from './pulls/pulls.js';
import { ForgeService } from './service.js';

/** The parts that the settings turn on, in the order of their turns. */
function partsFor(session: Session): ForgePart[] {
  const { pull_requests: pulls } = session.settings;
  // Pull requests go first, so that an issue which a merge has closed does not cancel its card.
  return pulls ? [new Pulls(session, pulls)] : [];
}

function connect({ kind }: ForgeSettings): Forge {
  throw new Error(`there is no adapter for ${kind} yet`);
}

export function openService(host: ForgeHost, settings: ForgeSettings, clock: Clock): ForgeService {
  return new ForgeService(host, settings, connect(settings), clock, partsFor);
}
