// The schema of `engine:` and of a pool's name, which `dispatch.yaml` and a runner's file share.
import * as z from 'zod';
import { exactly, name, or, scalar } from '../backings/yaml/values.js';
import { someTime } from './setting-values.js';

const AN_ADDRESS = 'expected a host and port, like temporal.internal:7233';
const address = z
  .string(AN_ADDRESS)
  .trim()
  .regex(/^(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?$/i, AN_ADDRESS);

const tlsFiles = exactly(
  {
    ca_file: or(name, null),
    cert_file: or(name, null),
    key_file: or(name, null),
    server_name: or(name, null),
  },
  'expected true, or any of ca_file, cert_file, key_file and server_name',
).refine(
  (given) => (given.cert_file === null) === (given.key_file === null),
  'expected both cert_file and key_file, or neither',
);

const tls = z
  .preprocess((given) => (given === true ? {} : given || undefined), tlsFiles.optional())
  .meta({ type: ['object', 'boolean', 'null'] })
  .optional()
  .transform((given) => given ?? null);

export const engineSchema = exactly(
  {
    temporal: address,
    namespace: or(name, 'default'),
    key_file: z.string('expected the path of the shared key; `runner --new-key FILE` makes one'),
    tls,
    api_key_file: or(name, null),
    lease: or(
      someTime.refine((ms) => ms >= 1000, 'expected at least 1s'),
      20_000,
    ),
  },
  'expected keys, as in { temporal: "HOST:7233", key_file: FILE }',
);

/** `lease` is in milliseconds. */
export type EngineSettings = z.output<typeof engineSchema>;

export const poolName = scalar.refine(
  (given) => /^[\w.-]{1,64}$/.test(given),
  'expected a name of up to 64 letters, digits, dots and dashes',
);
