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
    ca_file: or(name, null, "The certificate authority that signed the server's certificate."),
    cert_file: or(name, null, 'The client certificate. It needs `key_file`.'),
    key_file: or(name, null, "The client certificate's private key."),
    server_name: or(name, null, "The name to expect in the server's certificate."),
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
    temporal: address.describe("The server's `HOST:PORT`."),
    namespace: or(name, 'default', 'The Temporal namespace.'),
    key_file: z
      .string('expected the path of the shared key; `runner --new-key FILE` makes one')
      .describe(
        'A file with the secret that the owner and its runners share, of at least 32 bytes. White space around a text is ignored.',
      ),
    tls: tls.describe('`true` turns TLS on, and so does any key under it.'),
    api_key_file: or(
      name,
      null,
      "A file with the server's API key. Set `tls` too, or the key is sent in the clear.",
    ),
    lease: or(
      someTime.refine((ms) => ms >= 1000, 'expected at least 1s'),
      20_000,
      'How long a worker lives on once its runner has lost the engine. It is at least `1s`, and only the value in `dispatch.yaml` counts.',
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
