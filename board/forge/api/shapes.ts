// The answers that both forges give alike. Only the fields that we read are named, and so kept.
import * as z from 'zod';

export const id = z.union([z.number(), z.bigint(), z.string()]).transform(String);
const number = z.int().positive();
export const time = z.string().transform(Date.parse).pipe(z.number());
export const text = z
  .string()
  .nullish()
  .transform((given) => given ?? '');
/** It reaches git's command line and the paths of requests. */
const commit = z.string().regex(/^\w{1,64}$/);
/** It is shown as a link, so it must be no `javascript:`. */
export const link = text.transform((url) => (/^https?:\/\/[!-~]+$/i.test(url) ? url : ''));
/** Empty for an account that was deleted. */
export const login = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? '');

type List<Out, In> = z.ZodPipe<
  z.ZodOptional<z.ZodNullable<z.ZodArray<z.ZodType<Out, In>>>>,
  z.ZodTransform<Out[], Out[] | null | undefined>
>;

/** Gitea gives null for an empty list. */
export function listOf<Out, In>(item: z.ZodType<Out, In>): List<Out, In> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

export const anything = z.unknown();

export const repository = z.object({ default_branch: z.string() });

export const rights = repository.extend({
  permissions: z.object({ push: z.boolean() }).nullish(),
  archived: z.boolean().nullish(),
  has_issues: z.boolean().nullish(),
});

export const permission = z.object({ permission: z.string() });

export const pull = z.object({
  number,
  html_url: link,
  state: z.string(),
  draft: z.boolean().nullish(),
  title: text,
  body: text,
  head: z.object({
    ref: z.string(),
    label: text,
    // Gitea may know no head of a closed one.
    sha: commit.or(z.literal('')),
    repo: z.object({ full_name: z.string() }).nullish(),
  }),
  base: z.object({ ref: z.string(), sha: text }),
  updated_at: time.nullish(),
  merged: z.boolean().nullish(),
  merged_at: z.string().nullish(),
  merged_by: login,
  merge_commit_sha: commit.or(z.literal('')).nullish(),
  mergeable: z.boolean().nullish(),
  mergeable_state: text,
});

export const review = z.object({
  id,
  user: login,
  state: z.string(),
  body: text,
  commit_id: text,
  dismissed: z.boolean().optional(),
  official: z.boolean().optional(),
});

export const issue = z.object({
  number,
  html_url: link,
  state: z.string(),
  state_reason: z.string().nullish(),
  title: text,
  body: text,
  user: login,
  labels: listOf(z.union([z.string(), z.object({ name: text }).transform(({ name }) => name)])),
  assignees: listOf(login),
  comments: z.number().nullable().default(null),
  created_at: time,
  updated_at: time,
  pull_request: z.object({ html_url: text }).nullish(),
  issue_dependencies_summary: z.object({ total_blocked_by: z.number().optional() }).nullish(),
  repository_url: text,
  repository: z.object({ full_name: text }).nullish(),
});

export const comment = z.object({
  id,
  user: login,
  body: text,
  created_at: time,
  updated_at: time.optional(),
});

export type RawPull = z.output<typeof pull>;
export type RawReview = z.output<typeof review>;
export type RawIssue = z.output<typeof issue>;
