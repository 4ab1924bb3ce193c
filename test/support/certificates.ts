// A certificate authority that lasts for one test, made with openssl.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

export interface Pair {
  readonly cert_file: string;
  readonly key_file: string;
}

/** A certificate for `name`. With no issuer it signs itself, and can issue others. */
export function newCertificate(folder: string, name: string, issuer?: Pair): Pair {
  const pair = { cert_file: join(folder, `${name}.crt`), key_file: join(folder, `${name}.key`) };
  const words = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1'.split(' ');
  words.push('-subj', `/CN=${name}`, '-out', pair.cert_file, '-keyout', pair.key_file);
  if (issuer) {
    words.push('-CA', issuer.cert_file, '-CAkey', issuer.key_file);
    words.push('-addext', `subjectAltName=DNS:${name}`, '-addext', 'basicConstraints=CA:FALSE');
  }
  execFileSync('openssl', words, { stdio: 'pipe' });
  return pair;
}
