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
  .meta({ type: ['string', 'boolean'], enum: ['required', 'none', 'no', 'off', true, false] });

/** The key alone turns pull requests on, as `true` and `{}` do. */
const pullRequests = z
  .preprocess(
    (given) => (given === null || given === true ? {} : given === false ? undefined : given),
    exactly({
      merge: or(word('squash', 'merge', 'rebase'), null),
      checks: or(checks, 'required' as const),
    }).optional(),
  )
  .meta({ type: ['object', 'boolean', 'null'] })
  .optional()
  .transform((given) => given ?? null);

const issues = exactly(
  {
    label: scalar.refine((given) => given.trim() !== '', 'expected a label'),
    board: or(name, null),
  },
  'expected a label, as in { label: agents }',
);

export const forgeSchema: z.ZodType<ForgeSettings> = exactly({
  kind: word('github', 'gitea'),
  url: or(address, null),
  repo: repository,
  token: command,
  poll: or(someTime, null),
  pull_requests: pullRequests,
  issues: or(issues, null),
})
  .refine(({ kind, url }) => kind === 'github' || url !== null, {
    message: 'expected the address of the Gitea server',
    path: ['url'],
  })
  .transform((given) => ({ ...given, url: given.url ?? GITHUB }));
