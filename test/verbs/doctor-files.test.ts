// The checks of `doctor` that need certificates or a second disk.
import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import t from 'tap';
import { Home } from '../../board/home/paths.js';
import { checkCertificate } from '../../board/verbs/doctor/certificates.js';
import type { Setup } from '../../board/verbs/doctor/checks.js';
import { checkOtherDisks } from '../../board/verbs/doctor/home.js';
import { newCertificate } from '../support/certificates.js';
import { temporaryFolder } from '../support/folders.js';
import { matches } from '../support/matches.js';

const DAYS_MS = 2 * 86_400_000;
const folder = temporaryFolder(t);

t.test('a certificate passes only if TLS can use it today', async (t) => {
  const pem = readFileSync(newCertificate(folder, 'ca').cert_file);
  const fails = (message: RegExp) => [{ state: 'failure', message }];
  matches(t, checkCertificate('cert_file', pem), [{ state: 'ok' }]);
  matches(t, checkCertificate('cert_file', pem, Date.now() + DAYS_MS), fails(/expired on/));
  matches(t, checkCertificate('cert_file', pem, Date.now() - DAYS_MS), fails(/not valid before/));
  matches(
    t,
    checkCertificate('ca_file', new X509Certificate(pem).raw),
    fails(/no certificate in PEM/),
  );
  const bundle = Buffer.from(pem.toString().replace(/\n.{8}/, '\n') + pem.toString());
  matches(t, checkCertificate('ca_file', bundle), [{ state: 'ok' }]);
  matches(t, checkCertificate('cert_file', bundle), fails(/damaged/));
});

const OTHER = '/dev/shm';
const skip =
  !(existsSync(OTHER) && statSync(OTHER).dev !== statSync(folder).dev) && 'needs a second disk';

t.test("a board's disk is checked too, if it is not the home's", { skip }, async (t) => {
  const boards = [folder, OTHER, OTHER].map((path) => ({ config: { path } }));
  const setup = { home: new Home(folder), boards } as unknown as Setup;
  matches(t, checkOtherDisks(setup), [{ name: 'disk', message: /free for \/dev\/shm$/ }]);
});
