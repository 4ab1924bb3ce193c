// Encrypts and authenticates what passes through the engine, which stores it and lets anyone in the
// namespace submit it. This format must not change, or a refusal of another version is unreadable.
import { isUtf8 } from 'node:buffer';
import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto';

export const SHORTEST_SECRET = 32;

const CIPHER = 'aes-256-gcm';
const SALT_BYTES = 24;
const TAG_BYTES = 16;
/** Each message has a key of its own, so the nonce can be fixed. */
const NONCE = Buffer.alloc(12);

/** What a payload is for, and the ids that it belongs to. It opens only under the same label. */
export type Label = readonly [
  purpose: 'job' | 'result' | 'call' | 'answer' | 'stop' | 'presence',
  ...ids: string[],
];

/** The secret in a key file. An editor or a secret store may have added a newline to a text. */
export function secretIn(file: Buffer): Buffer {
  return isUtf8(file) ? Buffer.from(file.toString().trim()) : file;
}

export class Sealer {
  /** Tells keys apart, and gives nothing of one away. */
  readonly keyId: string;
  private readonly key: Buffer;

  constructor(secret: Buffer) {
    this.key = Buffer.from(hkdfSync('sha256', secret, '', 'supercode cluster', 32));
    this.keyId = Buffer.from(hkdfSync('sha256', secret, '', 'supercode key id', 4)).toString('hex');
  }

  seal(label: Label, message: unknown): Buffer {
    const salt = randomBytes(SALT_BYTES);
    const cipher = createCipheriv(CIPHER, this.keyFor(salt), NONCE);
    cipher.setAAD(Buffer.from(JSON.stringify(label)));
    const text = [cipher.update(JSON.stringify(message)), cipher.final()];
    return Buffer.concat([salt, cipher.getAuthTag(), ...text]);
  }

  /** Null if it was sealed with another key or label, or has been changed. */
  open<T>(label: Label, sealed: Uint8Array): T | null {
    const textAt = SALT_BYTES + TAG_BYTES;
    if (sealed.length < textAt) return null;
    const decipher = createDecipheriv(CIPHER, this.keyFor(sealed.subarray(0, SALT_BYTES)), NONCE);
    decipher.setAAD(Buffer.from(JSON.stringify(label)));
    decipher.setAuthTag(sealed.subarray(SALT_BYTES, textAt));
    const text = decipher.update(sealed.subarray(textAt));
    try {
      decipher.final();
    } catch {
      // Node says only that the tag does not match.
      return null;
    }
    return JSON.parse(text.toString()) as T;
  }

  /** A name for a message that gives nothing of it away. */
  digestOf(message: unknown): string {
    const key = this.keyFor(Buffer.from('digest'));
    return createHmac('sha256', key).update(JSON.stringify(message)).digest('hex').slice(0, 32);
  }

  private keyFor(salt: Uint8Array): Buffer {
    return createHmac('sha256', this.key).update(salt).digest();
  }
}
