// The verb for the home's forge, and its answers. Times are Unix seconds.
import { line, oneOf } from './inputs.js';
import { answerOf, boardVerb, optional } from './verb-spec.js';

export interface ForgeJson {
  kind: 'github' | 'gitea';
  url: string;
  repo: string;
  /** When the forge last answered. */
  last_contact: number | null;
  /** When a look at the forge last ended with no failure. */
  last_sync: number | null;
  /** Null if the forge states none. */
  rate_limit: { limit: number; remaining: number; resets_at: number } | null;
  error: string | null;
  /** When the forge is tried again after an error. */
  retry_at: number | null;
  /** What is wrong with single issues or pull requests. */
  problems: string[];
  /** Outsiders' open issues that have no card, since no one with write access put the label on. */
  ignored_issues: number[];
}

/** A card's issue, after `push` or `accept`. */
export interface IssueJson {
  id: string;
  url: string;
  /** Null where this home has no forge. */
  number: number | null;
  /** Whether this call made the issue. */
  created: boolean;
}

export const FORGE_VERBS = {
  forge: boardVerb(
    {
      summary: 'Sync with GitHub or Gitea, show how that stands, or make an issue of a card',
      details:
        "`sync` reads and writes now. `status` shows the last contact, the rate limit left and any error. `push` makes an issue of a card. `accept` lets an outsider's edit to an issue reach its card.",
      example: 'forge push t_1a2b3c4d',
      positionals: ['action', 'id'],
      servedBy: [],
      answer: answerOf<ForgeJson | IssueJson>(),
      waits: true,
    },
    {
      action: optional(
        oneOf(['status', 'sync', 'push', 'accept']),
        'status (the default), sync, push or accept',
      ),
      id: optional(line, 'the card, for push and accept'),
    },
  ),
};
