// The lines that tie a card to an issue on a forge. They are on the card, so every clone has them.
import type { Card } from './card.js';
import type { ForgeSettings } from './forge-settings.js';
import { isSameName } from './notation.js';
import { ownKey, withOwnField } from './own-fields.js';

/** The actor of the writes that follow from what a forge says. */
export const FORGE_ACTOR = 'forge';

/** These are not in the registry of fields, since boards already have `Issue:` lines of their own. */
const KEYS = {
  /** The issue's address. */
  issue: 'Issue',
  /** A hash of the title and body that the card last took. Only a card that has it follows its issue. */
  revision: 'Issue revision',
  assignees: 'Issue assignees',
  /** The revision of an outsider's edit that waits for a person, and of one that a person accepted. */
  waitingEdit: 'Issue edit',
  acceptedEdit: 'Issue edit accepted',
} as const;

type Line = keyof typeof KEYS;
type Repository = Pick<ForgeSettings, 'url' | 'repo'>;

export function issueLine(card: Card, line: Line): string | null {
  const key = ownKey(card, KEYS[line]);
  return (key !== undefined && card.fields[key]?.trim()) || null;
}

/** Null removes the line. */
export function withIssueLine(card: Card, line: Line, value: string | null): Card {
  return issueLine(card, line) === value ? card : withOwnField(card, KEYS[line], value);
}

export function issueAddress({ url, repo }: Repository, number: number): string {
  return `${url}/${repo}/issues/${number}`;
}

/** Null unless the address is that of an issue in this repository. Its scheme and port may differ. */
export function issueNumberIn(address: string, { url, repo }: Repository): number | null {
  const [, host = '', path = '', number] =
    /^<?https?:\/\/(\[[^\]]+\]|[^/:]+)(?::\d+)?(\/\S+)\/issues\/(\d{1,9})\/?>?$/i.exec(address) ??
    [];
  if (number === undefined) return null;
  const isHere = path.toLowerCase().endsWith(`/${repo.toLowerCase()}`);
  return isHere && host.toLowerCase() === new URL(url).hostname ? Number(number) : null;
}

/** The number of the card's issue, if that is in this repository. */
export function issueNumberOf(card: Card, repository: Repository): number | null {
  const address = issueLine(card, 'issue');
  return address === null ? null : issueNumberIn(address, repository);
}

/** Whether the card's assignee is a login that came with its issue, and so need not be a worker. */
export function hasIssuesAssignee(card: Card): boolean {
  const logins = issueLine(card, 'assignees')?.split(', ') ?? [];
  return logins.some((login) => isSameName(card.assignee, login));
}
