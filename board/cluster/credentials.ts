// Reads the files that `engine:` names.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import type { TLSConfig } from '@temporalio/client';
import type { EngineSettings } from '../dispatch/engine-settings.js';
import { WorkflowError, messageOf } from '../model/errors.js';
import { SHORTEST_SECRET, secretIn } from './seal.js';

export interface Credentials {
  readonly secret: Buffer;
  readonly tls: TLSConfig | undefined;
  readonly apiKey: string | undefined;
}

/** gRPC would throw OpenSSL's words, which name no setting. */
export function checkCertificate({ tls }: Credentials): void {
  const pair = tls?.clientCertPair;
  if (!pair) return;
  try {
    createSecureContext({ cert: Buffer.from(pair.crt), key: Buffer.from(pair.key) });
  } catch (error) {
    const message = `engine.tls has an unusable cert_file or key_file: ${messageOf(error)}`;
    throw new WorkflowError('config_invalid', message, 'Give a certificate and its key, as PEM.');
  }
}

/** Relative paths start at `folder`, which holds the settings. */
export function readCredentials(settings: EngineSettings, folder: string): Credentials {
  const read = (key: string, path: string): Buffer => {
    try {
      return readFileSync(resolve(folder, path.replace(/^~(?=\/)/, homedir())));
    } catch (error) {
      const message = `engine.${key} cannot be read: ${messageOf(error)}`;
      throw new WorkflowError(
        'config_invalid',
        message,
        'Put the file there, or correct its path.',
      );
    }
  };
  const secret = secretIn(read('key_file', settings.key_file));
  if (secret.length < SHORTEST_SECRET) {
    const message = `engine.key_file ${settings.key_file} is too short: it holds ${secret.length} bytes, and a key needs at least ${SHORTEST_SECRET}`;
    throw new WorkflowError('config_invalid', message, '`runner --new-key FILE` makes one.');
  }
  const { ca_file: ca, cert_file: cert, key_file: key, server_name: server } = settings.tls ?? {};
  const tls = {
    serverNameOverride: server ?? undefined,
    serverRootCACertificate: ca ? read('tls.ca_file', ca) : undefined,
    clientCertPair:
      cert && key
        ? { crt: read('tls.cert_file', cert), key: read('tls.key_file', key) }
        : undefined,
  };
  const apiKey = settings.api_key_file && read('api_key_file', settings.api_key_file);
  return {
    secret,
    tls: settings.tls ? tls : undefined,
    apiKey: apiKey ? apiKey.toString().trim() : undefined,
  };
}
