// What a workflow file may hold. Both the reader and the JSON Schema for editors come from this.
import * as z from 'zod';
import { WORKFLOW_STATUSES, type WorkflowStatus } from '../../model/status.js';
import { count, exactly, name, or, strict, word, yesOrNo } from '../yaml/values.js';

/** A file that names no format has this one. */
const FORMAT = 1;
export const MAX_WORKFLOW_BYTES = 64 * 1024;
export const MAX_LANES = 100;
const MAX_RULES = 200;
export const MAX_NAME_LENGTH = 80;
const MAX_SAY_LENGTH = 500;

export interface WrittenLane {
  readonly status: WorkflowStatus;
  readonly default: boolean;
  readonly limit: number | null;
  readonly worker: string | null;
  readonly paused: boolean;
}

export interface WrittenRule {
  readonly from: readonly string[] | null;
  readonly to: readonly string[] | null;
  readonly by: readonly string[] | null;
  readonly require: string | null;
  readonly say: string | null;
}

export interface WrittenWorkflow {
  readonly lanes: Readonly<Record<string, WrittenLane>> | null;
  readonly roles: Readonly<Record<string, readonly string[]>>;
  readonly rules: readonly WrittenRule[];
}

function build(): z.ZodType<WrittenWorkflow> {
  const key = z
    .string()
    .max(MAX_NAME_LENGTH)
    .regex(/^[^\s\p{Cc}](?:[^\p{Cc}\p{Zl}\p{Zp}]*[^\s\p{Cc}])?$/u)
    .meta({ pattern: undefined });
  const byName = <T>(value: z.ZodType<T>, expected: string): z.ZodType<Record<string, T>> =>
    z.record(key, value, {
      error: ({ code }) =>
        code === 'invalid_key'
          ? `a name is one line of up to ${MAX_NAME_LENGTH} characters`
          : expected,
    });
  const oneName = { type: ['string', 'number'] };
  const names = z
    .preprocess(
      (given) => (typeof given === 'string' || typeof given === 'number' ? [String(given)] : given),
      z.array(name, 'expected a name, or a list of names like [a, b]'),
    )
    .meta({ title: 'name, or list of names', type: ['string', 'number', 'array'], items: oneName });
  const status = word(...WORKFLOW_STATUSES).describe('The status of the cards in this lane.');
  const lane = exactly(
    {
      status,
      default: or(
        yesOrNo,
        false,
        'Whether a verb that sets this status puts the card here, where several lanes have the status.',
      ),
      limit: or(count, null, 'The most cards that the lane takes.'),
      worker: or(
        name,
        null,
        "The worker of [`dispatch.yaml`](dispatch.md) that takes the lane's cards.",
      ),
      paused: or(
        yesOrNo,
        false,
        'With the status `todo`: whether the lane holds the todo cards that are paused.',
      ),
    },
    'expected a status, or settings like { status: running, limit: 2 }',
  );
  const statusOrLane = z
    .preprocess((given) => (typeof given === 'string' ? { status: given } : given), lane)
    .meta({
      type: ['string', 'object'],
      anyOf: [{ type: 'object' }, { enum: [...WORKFLOW_STATUSES] }],
    });
  const say = z
    .string('expected text')
    .trim()
    .max(MAX_SAY_LENGTH, `expected at most ${MAX_SAY_LENGTH} characters`);
  const rule = exactly(
    {
      from: or(
        names,
        null,
        'The lanes or statuses that the card leaves. If it is not set, the rule covers all of them, and new cards too.',
      ),
      to: or(
        names,
        null,
        'The lanes or statuses that the card enters. If it is not set, the rule covers all of them.',
      ),
      by: or(
        names,
        null,
        'The roles or people who may make the move. `[]` is nobody. If it is not set, anyone may.',
      ),
      require: or(
        z.string('expected a query in quotes, like "has:pr"'),
        null,
        'A [query](queries.md) that the card must match.',
      ),
      say: or(say, null, 'What a refusal prints. If it is not set, supercode makes up a sentence.'),
    },
    'expected a rule like { to: Done, by: [lead] }',
  );
  const rules = z
    .array(rule, 'expected a list, with a dash before each rule')
    .max(MAX_RULES, `expected at most ${MAX_RULES} rules`);
  return strict({
    format: or(
      z.literal(FORMAT, `this supercode reads only format ${FORMAT}, so upgrade it`),
      FORMAT,
      'The version of this format.',
    ),
    lanes: or(
      byName(statusOrLane, 'expected lines like `Doing: running` under it'),
      null,
      'The lanes in order, by name. Each has a status, or the keys of a lane.',
    ),
    roles: or(
      byName(or(names, []), 'expected lines like `lead: [ada]` under it'),
      {},
      'The people in each role, as in `lead: [ada]`.',
    ),
    rules: or(rules, [], 'Who may make which move, and what the card must have for it.'),
  });
}

let built: z.ZodType<WrittenWorkflow> | undefined;

/** Built on first use, since most boards have no such file. */
export function workflowSchema(): z.ZodType<WrittenWorkflow> {
  return (built ??= build());
}
