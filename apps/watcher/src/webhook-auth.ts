import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { ForgeName } from '@tenantry/forge';
import { isSameSecret } from './same-secret.ts';

/** One way in which a delivery claims to know the secret. It is fed the body in pieces, and keeps none. */
export interface Proof {
  update(piece: Buffer): void;
  holds(): boolean;
}

type Scheme = (headers: IncomingHttpHeaders, secret: string) => Proof | undefined;

/** GitLab signs the time of sending, so that a captured delivery soon goes stale. */
const LARGEST_AGE_SECONDS = 300;

const SCHEMES: Record<ForgeName, Scheme[]> = {
  gitea: [(headers, secret) => hexSignature(headers['x-gitea-signature'], '', secret)],
  github: [(headers, secret) => hexSignature(headers['x-hub-signature-256'], 'sha256=', secret)],
  gitlab: [token, standardSignature],
};

/**
 * Empty when the headers alone show that the delivery is not authentic. With no forge named, any of the schemes will
 * do: each proves knowledge of the secret.
 */
export function proofsOf(headers: IncomingHttpHeaders, secret: string, forge: ForgeName | undefined): Proof[] {
  return (forge ? SCHEMES[forge] : Object.values(SCHEMES).flat()).flatMap((scheme) => scheme(headers, secret) ?? []);
}

function hexSignature(given: string | string[] | undefined, prefix: string, secret: string): Proof | undefined {
  if (typeof given !== 'string') return undefined;
  const hmac = createHmac('sha256', secret);
  return { update: (piece) => void hmac.update(piece), holds: () => isSameSecret(given, prefix + hmac.digest('hex')) };
}

function token({ 'x-gitlab-token': given }: IncomingHttpHeaders, secret: string): Proof | undefined {
  return typeof given === 'string' && isSameSecret(given, secret)
    ? { update: () => undefined, holds: () => true }
    : undefined;
}

/** The Standard Webhooks scheme. */
function standardSignature(headers: IncomingHttpHeaders, secret: string): Proof | undefined {
  const { 'webhook-id': id, 'webhook-timestamp': time, 'webhook-signature': signatures } = headers;
  if (typeof id !== 'string' || typeof time !== 'string' || typeof signatures !== 'string') return undefined;
  if (!(Math.abs(Date.now() / 1000 - Number(time)) <= LARGEST_AGE_SECONDS)) return undefined;
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
  const hmac = createHmac('sha256', key).update(`${id}.${time}.`);
  return {
    update: (piece) => void hmac.update(piece),
    holds() {
      const expected = `v1,${hmac.digest('base64')}`;
      return signatures.split(' ', 10).some((signature) => isSameSecret(signature, expected));
    },
  };
}
