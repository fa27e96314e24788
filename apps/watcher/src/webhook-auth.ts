import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { ForgeName } from '@tenantry/forge';

export interface Delivery {
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** GitLab signs the time of sending, so that a captured delivery soon goes stale. */
const LARGEST_AGE_SECONDS = 300;

const SCHEMES: Record<ForgeName, (delivery: Delivery, secret: string) => boolean> = {
  gitea: ({ headers, body }, secret) => matches(headers['x-gitea-signature'], hmac(secret, body).toString('hex')),
  github: ({ headers, body }, secret) =>
    matches(headers['x-hub-signature-256'], `sha256=${hmac(secret, body).toString('hex')}`),
  gitlab: (delivery, secret) => matches(delivery.headers['x-gitlab-token'], secret) || isSigned(delivery, secret),
};

export const PROOF_HEADERS = ['x-gitea-signature', 'x-hub-signature-256', 'x-gitlab-token', 'webhook-signature'];

/** With no forge named, any of the schemes will do: each proves knowledge of the secret. */
export function isAuthentic(delivery: Delivery, secret: string, forge: ForgeName | undefined): boolean {
  return (forge ? [SCHEMES[forge]] : Object.values(SCHEMES)).some((scheme) => scheme(delivery, secret));
}

/** The Standard Webhooks scheme. */
function isSigned({ headers, body }: Delivery, secret: string): boolean {
  const { 'webhook-id': id, 'webhook-timestamp': time, 'webhook-signature': signatures } = headers;
  if (typeof id !== 'string' || typeof time !== 'string' || typeof signatures !== 'string') return false;
  if (!(Math.abs(Date.now() / 1000 - Number(time)) <= LARGEST_AGE_SECONDS)) return false;
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
  const expected = `v1,${hmac(key, Buffer.from(`${id}.${time}.`), body).toString('base64')}`;
  return signatures.split(' ').some((signature) => matches(signature, expected));
}

function hmac(key: string | Buffer, ...parts: Buffer[]): Buffer {
  return parts.reduce((state, part) => state.update(part), createHmac('sha256', key)).digest();
}

/** Compares hashes, so that the time taken shows neither content nor length. */
function matches(given: string | string[] | undefined, expected: string): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  return typeof given === 'string' && timingSafeEqual(hash(given), hash(expected));
}
