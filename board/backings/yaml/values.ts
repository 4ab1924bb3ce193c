// The kinds of value that YAML settings share. What `meta` gives goes into the JSON Schemas and
// the manual only. A `title` is the name that the manual gives the type.
import * as z from 'zod';
import { likelyMeant } from '../../model/vocabulary.js';

/**
 * A key that may be left out. Giving it with no value means the same. `description` is for editors
 * and the manual, and costs no copy of the schema, as `describe` does.
 */
export function or<T, Fallback>(
  schema: z.ZodType<T>,
  fallback: Fallback,
  description?: string,
): z.ZodType<T | Fallback> {
  const optional = schema.nullish().transform((value) => value ?? fallback);
  return optional.register(z.globalRegistry, { description });
}

/** Refuses a key that it does not know, and names the nearest that it does. */
export function exactly<Shape extends z.ZodRawShape>(
  shape: Shape,
  expected: string = 'expected `key: value` lines under it',
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const error = (issue: z.core.$ZodRawIssue): string => {
    if (issue.code !== 'unrecognized_keys') return expected;
    const meant = likelyMeant(issue.keys[0] ?? '', Object.keys(shape));
    return meant ? `not a setting; did you mean ${meant}?` : 'not a setting';
  };
  return z.strictObject(shape, { error });
}

/** As `exactly`, and no value is the same as no keys. */
export function strict<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  return z.preprocess((value) => value ?? {}, exactly(shape)).meta({ type: ['object', 'null'] });
}

export const name: z.ZodType<string> = z.string('expected a name').trim().min(1, 'expected a name');

export const yesOrNo: z.ZodType<boolean> = z.boolean('expected true or false');

function wholeNumber(least: number): z.ZodType<number> {
  return z.preprocess(
    (given) => (typeof given === 'string' && /^\d+$/.test(given) ? Number(given) : given),
    z.int('expected a whole number').min(least, `expected ${least} or more`),
  );
}

export const count: z.ZodType<number> = wholeNumber(0);
export const limit: z.ZodType<number> = wholeNumber(1);

export const scalar: z.ZodType<string> = z
  .preprocess(
    (given) => (typeof given === 'number' ? String(given) : given),
    z.string('expected text'),
  )
  .meta({ type: ['string', 'number'] });

export function word<const T extends string>(...choices: readonly [T, ...T[]]): z.ZodType<T> {
  const error = ({ input }: z.core.$ZodRawIssue): string => {
    const meant = typeof input === 'string' ? likelyMeant(input, choices) : undefined;
    return `expected one of ${choices.join(', ')}${meant ? `; did you mean ${meant}?` : ''}`;
  };
  return z.preprocess(
    (given) => (typeof given === 'string' ? given.toLowerCase() : given),
    z.enum(choices, { error }),
  );
}

/** Asks for the JSON Schema of what a file may hold, in the draft that editors know best. */
export const AS_WRITTEN = { io: 'input', target: 'draft-7', unrepresentable: 'any' } as const;

/** Descriptions link to pages of the manual, which an editor cannot open. */
function withoutLinks(key: string, value: unknown): unknown {
  const isDescription = key === 'description' && typeof value === 'string';
  return isDescription ? value.replaceAll(/\[([^\]]+)\]\([^)]+\)/g, '$1') : value;
}

export function jsonSchemaText(schema: z.ZodType): string {
  return `${JSON.stringify(z.toJSONSchema(schema, AS_WRITTEN), withoutLinks, 2)}\n`;
}
