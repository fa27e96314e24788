import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from 'node:crypto';
import { parseJson, stringifyJson, UsageError } from '@tenantry/model';

const SHORTEST_KEY = 16;
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Where a value belongs. It opens nowhere else. */
type Binding = readonly (string | number)[];

export interface Seal {
  /** Tells keys apart without giving one away. */
  readonly fingerprint: string;
  close(binding: Binding, value: unknown): string;
  /** Undefined for anything that this key did not close with this binding. */
  open(binding: Binding, sealed: unknown): unknown;
}

export function createSeal(secret: string): Seal {
  if (secret.length < SHORTEST_KEY) {
    throw new UsageError(
      `TENANTRY_SEAL_KEY must have at least ${SHORTEST_KEY} characters; make one with: openssl rand -hex 32`,
    );
  }
  // A slow derivation, because whoever reads Redis can try guesses at leisure.
  const material = scryptSync(secret, 'tenantry seal 1', 40);
  const key = material.subarray(0, 32);

  return {
    fingerprint: material.subarray(32).toString('hex'),

    close(binding, value) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(JSON.stringify(binding)));
      const body = [cipher.update(stringifyJson(value), 'utf8'), cipher.final()];
      return Buffer.concat([nonce, cipher.getAuthTag(), ...body]).toString('base64');
    },

    open(binding, sealed) {
      if (typeof sealed !== 'string') return undefined;
      const bytes = Buffer.from(sealed, 'base64');
      const bodyStart = NONCE_BYTES + TAG_BYTES;
      try {
        const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
        decipher.setAAD(Buffer.from(JSON.stringify(binding))).setAuthTag(bytes.subarray(NONCE_BYTES, bodyStart));
        return parseJson(Buffer.concat([decipher.update(bytes.subarray(bodyStart)), decipher.final()]).toString());
      } catch {
        return undefined;
      }
    },
  };
}
