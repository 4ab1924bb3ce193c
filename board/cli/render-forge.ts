import type { ForgeJson, IssueJson } from '../contract/forge-verbs.js';
import { inertLine } from '../contract/printing.js';
import type { Parsed } from '../contract/verbs.js';
import { type Style, localTime } from './style.js';

const MOST_ISSUES_NAMED = 10;

function ignoredLine(numbers: readonly number[]): string {
  const named = numbers.slice(-MOST_ISSUES_NAMED).map((number) => `#${number}`);
  const more = numbers.length > named.length ? ` and ${numbers.length - named.length} older` : '';
  return `${named.join(', ')}${more}: an outsider's issue needs the label from someone with write access`;
}

function renderStanding(forge: ForgeJson, style: Style): string[] {
  const { rate_limit: limit, error, retry_at: retryAt, ignored_issues: ignored } = forge;
  const time = (at: number | null): string => (at === null ? 'never' : localTime(at));
  const left = limit && `${limit.remaining} of ${limit.limit} left, until ${time(limit.resets_at)}`;
  return style.table([
    ['forge', `${forge.repo} at ${forge.url} (${forge.kind})`],
    ['last contact', time(forge.last_contact)],
    ['last sync', time(forge.last_sync)],
    ['rate limit', left ?? 'none stated'],
    ...(error === null ? [] : [['error', inertLine(error)]]),
    ...(retryAt === null ? [] : [['next try', time(retryAt)]]),
    ...(ignored.length > 0 ? [['ignored', ignoredLine(ignored)]] : []),
    ...forge.problems.map((problem) => ['problem', inertLine(problem)]),
  ]);
}

export function renderForge(
  answer: ForgeJson | IssueJson,
  style: Style,
  { action }: Parsed<'forge'>,
): string[] {
  if ('repo' in answer) return renderStanding(answer, style);
  const { id, url, created } = answer;
  if (action === 'accept') return [inertLine(`Accepted the edit to ${url} for ${id}`)];
  return [inertLine(created ? `Made ${url} of ${id}` : `${id} has an issue already: ${url}`)];
}
