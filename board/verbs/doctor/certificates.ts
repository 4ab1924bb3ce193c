// Checks the engine's certificates as TLS will read them.
import { X509Certificate } from 'node:crypto';
import { messageOf } from '../../model/errors.js';
import { type Check, failure, ok } from './checks.js';

/** `X509Certificate` would take DER too, and only the first of several. */
const PEM = /-----BEGIN [A-Z0-9 ]*CERTIFICATE-----[^-]*-----END [A-Z0-9 ]*CERTIFICATE-----/g;
const FIX = 'Put a valid certificate in that file, as PEM.';

function checkOne(label: string, pem: string, now: number): Check {
  const day = (time: string): string => new Date(time).toISOString().slice(0, 10);
  try {
    const { validFrom: start, validTo: end } = new X509Certificate(pem);
    if (Date.parse(end) < now) return failure('tls', `${label} expired on ${day(end)}`, FIX);
    if (Date.parse(start) <= now) return ok('tls', `${label} is valid until ${day(end)}`);
    return failure(
      'tls',
      `${label} is not valid before ${day(start)}`,
      `Check this machine's clock. ${FIX}`,
    );
  } catch (error) {
    return failure('tls', `${label} holds a damaged certificate: ${messageOf(error)}`, FIX);
  }
}

export function checkCertificate(
  key: 'ca_file' | 'cert_file',
  file: Uint8Array | undefined,
  now: number = Date.now(),
): Check[] {
  if (!file) return [];
  const label = `engine.tls.${key}`;
  const all = (Buffer.from(file).toString().match(PEM) ?? []).map((pem) =>
    checkOne(label, pem, now),
  );
  // One authority that is valid may be enough. A client's own certificate is the first in its file.
  const usable = key === 'ca_file' ? all.find(({ state }) => state === 'ok') : undefined;
  return [usable ?? all[0] ?? failure('tls', `${label} holds no certificate in PEM`, FIX)];
}
