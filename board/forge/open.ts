// Builds the service from the settings. The owner reaches all of this folder through here.
import type { ForgeSettings } from '../model/forge-settings.js';
import { connect } from './api/connect.js';
import { Issues } from './issues/issues.js';
import type { Clock, ForgeHost, ForgePart, Session } from './part.js';
import { Pulls } from './pulls/pulls.js';
import { ForgeService } from './service.js';

/** The parts that the settings turn on, in the order of their turns. */
function partsFor(session: Session): ForgePart[] {
  const { pull_requests: pulls, issues } = session.settings;
  // Pull requests go first, so that an issue which a merge has closed does not cancel its card.
  return [
    ...(pulls ? [new Pulls(session, pulls)] : []),
    ...(issues ? [new Issues(session, issues)] : []),
  ];
}

export function openService(host: ForgeHost, settings: ForgeSettings, clock: Clock): ForgeService {
  const forge = connect(settings, { cwd: host.home.path, now: () => clock.now() });
  return new ForgeService(host, settings, forge, clock, partsFor);
}
