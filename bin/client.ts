// What the package exports. Each name here is a promise to keep.
import { installationIn, requireSupportedPlatform } from '../board/client/installation.js';
import { type Client, type ConnectOptions, connectWith } from '../board/client/typed-client.js';

export type { CallOptions, Client, ConnectOptions, Verb } from '../board/client/typed-client.js';
export type { CardJson as Card, Results } from '../board/contract/results.js';
export type { VerbInput } from '../board/contract/verbs.js';
export { type ErrorCode, WorkflowError } from '../board/model/errors.js';

/** Connects to a home that `init` has made. The first call starts its owner if none is up. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  requireSupportedPlatform();
  return connectWith(installationIn(import.meta.dirname), options);
}
