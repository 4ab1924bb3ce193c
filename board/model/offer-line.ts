// The text of a `Lands from` line. The page reads it too, so this imports nothing.

export interface Offer {
  readonly machine: string;
  /** Names one version of the work, so that an approval is good for no other. */
  readonly token: string;
  /** Null until the worker has exited, and for work that is not in git. */
  readonly commit: string | null;
}

const OFFER = /^(.+) \(([0-9a-f]{6})\)(?: at ([0-9a-f]{7,64}))?$/;
const COMMIT_LENGTH = 12;

export function readOffer(text: string): Offer | null {
  const [, machine, token, commit = null] = OFFER.exec(text) ?? [];
  return machine && token ? { machine, token, commit } : null;
}

export function offerText({ machine, token, commit }: Offer): string {
  return `${machine} (${token})${commit ? ` at ${commit.slice(0, COMMIT_LENGTH)}` : ''}`;
}
