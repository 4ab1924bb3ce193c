// The times and commands that several parts of `dispatch.yaml` take.
import * as z from 'zod';
import { readDuration } from '../model/dates.js';

export const milliseconds = z
  .union([z.string(), z.number()], 'expected a time like 90s or 2h')
  .transform((given) => readDuration(String(given).replaceAll(' ', '').toLowerCase()))
  .pipe(z.number('expected a time like 90s or 2h'))
  .transform((seconds) => seconds * 1000)
  .meta({ title: 'time', pattern: String.raw`^\s*\d` });
export const someTime = milliseconds.refine((ms) => ms > 0, 'expected a time above 0');

/** What is read as text, however YAML would take it. */
const ANY_SCALAR = { type: ['string', 'number', 'boolean', 'null'] };
export const AS_A_LIST = 'expected a list of words such as [make, test], since no shell splits it';
export const command = z
  .preprocess(
    (given) => (typeof given === 'string' && /^\S+$/.test(given) ? [given] : given),
    z
      .array(z.string(AS_A_LIST).meta(ANY_SCALAR), AS_A_LIST)
      .refine(([program]) => program, AS_A_LIST),
  )
  .meta({ title: 'command', type: ['array', 'string'], minItems: 1, pattern: String.raw`^\S+$` });

export const variables = z.record(z.string(), z.string('expected text').meta(ANY_SCALAR));
