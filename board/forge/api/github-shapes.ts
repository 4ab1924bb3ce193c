// The answers that only GitHub gives, and the compiler's check of our reading against its API description.
import type { components, paths } from '@octokit/openapi-types';
import * as z from 'zod';
import * as shared from './shapes.js';
import { id, link, listOf, login, text, time } from './shapes.js';

const line = z.number().nullish();

export const checkRuns = z
  .object({
    check_runs: z.array(
      z.object({
        id,
        name: z.string(),
        status: z.string(),
        conclusion: text,
        html_url: link,
        details_url: link,
        output: z
          .object({ title: text, summary: text, text, annotations_count: z.number().nullish() })
          .nullish(),
      }),
    ),
  })
  .transform(({ check_runs: runs }) => runs);

const edited = z.object({ lastEditedAt: time.nullable() });

/** An answer of GraphQL. */
export const lastEdit = z
  .object({ data: z.object({ repository: z.object({ issue: edited }) }) })
  .transform(({ data }) => data.repository.issue.lastEditedAt ?? 0);

export const annotation = z.object({
  path: text,
  start_line: line,
  annotation_level: text,
  message: text,
});

export const statuses = z
  .object({
    statuses: z.array(
      z.object({
        id: id.optional(),
        context: z.string(),
        state: z.string(),
        description: text,
        target_url: link,
      }),
    ),
  })
  .transform((combined) => combined.statuses);

export const reviewComment = z.object({
  pull_request_review_id: id.nullish(),
  path: text,
  line,
  original_line: line,
  position: line,
  subject_type: text,
  body: text,
});

const approvals = { required_approving_review_count: z.number().optional() };

export const rule = z.object({
  type: z.string(),
  parameters: z
    .looseObject({
      ...approvals,
      required_status_checks: listOf(z.object({ context: z.string() })),
    })
    .optional(),
});

export const protection = z.object({
  required_status_checks: z.object({ contexts: listOf(z.string()) }).nullish(),
  required_pull_request_reviews: z.object(approvals).nullish(),
});

export const branch = z.object({
  protected: z.boolean().optional(),
  protection: protection.nullish(),
});

export const event = z.object({
  event: z.string(),
  actor: login,
  created_at: time,
  label: z.object({ name: text }).nullish(),
});

export const merge = z.object({ merged: z.boolean().optional(), message: text });

type Under<Path> = Path extends `/repos/{owner}/{repo}${infer Rest}` ? Rest : never;

/** Every route under a repository that GitHub describes. */
export type GitHubRoute = {
  [Path in keyof paths]: `${Uppercase<keyof paths[Path] & string>} ${Under<Path>}`;
}[keyof paths];

type Schemas = components['schemas'];

/** Compiles only if the shape accepts all that GitHub may send. */
type Accepts<Shape extends z.ZodType, Sent extends z.input<Shape>> = Sent;

type Runs = { check_runs: Schemas['check-run'][] };

/** Only the compiler reads this. It is exported so that it does not count as unused. */
export type ShapeChecks = [
  Accepts<typeof shared.repository, Schemas['full-repository']>,
  Accepts<typeof shared.permission, Schemas['repository-collaborator-permission']>,
  Accepts<typeof shared.pull, Schemas['pull-request'] | Schemas['pull-request-simple']>,
  Accepts<typeof shared.review, Schemas['pull-request-review']>,
  Accepts<typeof shared.issue, Schemas['issue']>,
  Accepts<typeof shared.comment, Schemas['issue-comment']>,
  Accepts<typeof checkRuns, Runs>,
  Accepts<typeof annotation, Schemas['check-annotation']>,
  Accepts<typeof statuses, Schemas['combined-commit-status']>,
  Accepts<typeof reviewComment, Schemas['pull-request-review-comment']>,
  Accepts<typeof rule, Schemas['repository-rule-detailed']>,
  Accepts<typeof branch, Schemas['branch-with-protection']>,
  Accepts<typeof event, Schemas['issue-event-for-issue']>,
  Accepts<typeof merge, Schemas['pull-request-merge-result']>,
];
