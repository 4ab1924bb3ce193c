// The schema of `forge:` in `dispatch.yaml`.
import * as z from 'zod';
import { exactly, name, or, scalar, word } from '../backings/yaml/values.js';
import type { ForgeSettings } from '../model/forge-settings.js';
import { command, someTime } from './setting-values.js';

const GITHUB = 'https://github.com';

const AN_ADDRESS = 'expected an address like https://git.example.com, with no user or password';
const address = z
  .string(AN_ADDRESS)
  .trim()
  .transform((given) => (given.includes('://') ? given : `https://${given}`))
  .refine((given) => /^https?:\/\/[^@?#\s]+$/i.test(given) && URL.canParse(given), AN_ADDRESS)
  .transform((given) => new URL(given).href.replace(/\/+$/, ''));

const A_REPOSITORY = 'expected owner/name, like acme/shop';
const repository = z
  .string(A_REPOSITORY)
  .trim()
  .regex(/^(?!\.+\/)[\w.-]+\/(?!\.+$)[\w.-]+$/, A_REPOSITORY);

const CHECKS_MEANT = new Map([
  ...['false', 'no', 'off'].map((each) => [each, 'none'] as const),
  ...['true', 'yes', 'on'].map((each) => [each, 'required'] as const),
]);
const checks = z
  .preprocess(
    (given) => CHECKS_MEANT.get(String(given).toLowerCase()) ?? given,
    word('required', 'none'),
  )
  .meta({
    title: '`required` or `none`',
    type: ['string', 'boolean'],
    enum: ['required', 'none', 'no', 'off', true, false],
  });

/** The key alone turns pull requests on, as `true` and `{}` do. */
const pullRequests = z
  .preprocess(
    (given) => (given === null || given === true ? {} : given === false ? undefined : given),
    exactly({
      merge: or(
        word('squash', 'merge', 'rebase'),
        null,
        'How supercode merges a pull request. If it is not set, a person merges.',
      ),
      checks: or(
        checks,
        'required' as const,
        'With `none` or `false`, a commit that has no checks may be merged.',
      ),
    }).optional(),
  )
  .meta({ type: ['object', 'boolean', 'null'] })
  .optional()
  .transform((given) => given ?? null);

const issues = exactly(
  {
    label: scalar
      .refine((given) => given.trim() !== '', 'expected a label')
      .describe('Each open issue with this label becomes a card.'),
    board: or(
      name,
      null,
      'The board that gets new cards. If it is not set, `default` if the home has it, and otherwise the current board.',
    ),
  },
  'expected a label, as in { label: agents }',
);

export const forgeSchema: z.ZodType<ForgeSettings> = exactly({
  kind: word('github', 'gitea').describe('Which forge it is.'),
  url: or(
    address,
    null,
    "The forge's address. Gitea needs it. For GitHub it is `https://github.com` if it is not set.",
  ),
  repo: repository.describe('The repository, as `owner/name`.'),
  token: command.describe('A command that prints the access token.'),
  poll: or(
    someTime,
    null,
    'The time between two requests for changes. It replaces the usual intervals.',
  ),
  pull_requests: pullRequests.describe(
    'Opens a [pull request](pull-requests.md) for each finished card. `true` or `{}` turns that on with the defaults. It cannot be set together with `land`.',
  ),
  issues: or(issues, null, 'Makes cards from [issues](forge.md). Leave it out to turn that off.'),
})
  .refine(({ kind, url }) => kind === 'github' || url !== null, {
    message: 'expected the address of the Gitea server',
    path: ['url'],
  })
  .transform((given) => ({ ...given, url: given.url ?? GITHUB }));
