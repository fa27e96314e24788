import type { IncomingMessage } from 'node:http';
import type { ForgeName } from '@tenantry/forge';
import { inMebibytes, LIMITS } from '@tenantry/model';
import type { FastifyPluginCallback } from 'fastify';
import { type Proof, proofsOf } from './webhook-auth.ts';

const MINUTE_MS = 60_000;
const ANSWERS = {
  202: 'accepted',
  401: 'the signature or token does not match TENANTRY_WEBHOOK_SECRET',
  403: 'webhooks are off, because TENANTRY_WEBHOOK_SECRET is not set',
  413: `the body is larger than ${inMebibytes(LIMITS.webhookBytes)}`,
  429: `too many deliveries were refused; for now, only signed ones of up to ${inMebibytes(LIMITS.webhookBytesInFlood)} are taken`,
};

export interface WebhookOptions {
  secret: string | undefined;
  forge: ForgeName | undefined;
  onHint: () => void;
}

/**
 * A delivery only means "poll now", so its body is checked and never parsed or kept. Only refusals count towards the
 * rate, and a flood of them only lowers the size that is checked: it cannot shut out a signed delivery of usual size.
 */
export function webhookRoute({ secret, forge, onHint }: WebhookOptions): FastifyPluginCallback {
  /** The times of the last refusals, oldest first. */
  const refusals: number[] = [];

  async function statusOf(request: IncomingMessage): Promise<keyof typeof ANSWERS> {
    if (!secret) return 403;
    const flooded = refusals.length === LIMITS.webhookRefusalsPerMinute && Date.now() - (refusals[0] ?? 0) < MINUTE_MS;
    const proofs = proofsOf(request.headers, secret, forge);
    const most = flooded ? LIMITS.webhookBytesInFlood : LIMITS.webhookBytes;
    const fits = proofs.length === 0 || (await feed(request, proofs, most));
    if (fits && proofs.some((proof) => proof.holds())) return 202;
    if (refusals.push(Date.now()) > LIMITS.webhookRefusalsPerMinute) refusals.shift();
    if (flooded) return 429;
    return fits ? 401 : 413;
  }

  return (server, _options, done) => {
    server.removeAllContentTypeParsers();
    server.addContentTypeParser('*', (_request, _body, parsed) => parsed(null));
    server.post('/webhook', async ({ raw }, reply) => {
      const status = await statusOf(raw);
      if (status === 202) onHint();
      // Otherwise Node would read the rest of the body, however long.
      else void reply.header('connection', 'close');
      if (status === 429) void reply.header('retry-after', MINUTE_MS / 1000);
      return reply.code(status).send(`${ANSWERS[status]}\n`);
    });
    done();
  };
}

/** False if the body is larger than `most`, or breaks off. */
async function feed(request: IncomingMessage, proofs: readonly Proof[], most: number): Promise<boolean> {
  if (Number(request.headers['content-length']) > most) return false;
  let bytes = 0;
  try {
    for await (const piece of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      bytes += piece.length;
      if (bytes > most) return false;
      for (const proof of proofs) proof.update(piece);
    }
    return true;
  } catch {
    return false;
  }
}
