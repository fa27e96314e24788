import type { IncomingMessage } from 'node:http';
import type { ForgeName } from '@tenantry/forge';
import { inMebibytes, LIMITS, textAt } from '@tenantry/model';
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
  /** With the `owner/name` of the repository, if the delivery tells. */
  onHint: (repository: string | undefined) => void;
}

/**
 * A delivery only means "poll now", so nothing is taken from its body but which repository to poll. Only refusals count towards the
 * rate, and a flood of them only lowers the size that is checked: it cannot shut out a signed delivery of usual size.
 */
export function webhookRoute({ secret, forge, onHint }: WebhookOptions): FastifyPluginCallback {
  /** The times of the last refusals, oldest first. */
  const refusals: number[] = [];

  async function statusOf(request: IncomingMessage, start: Buffer[]): Promise<keyof typeof ANSWERS> {
    if (!secret) return 403;
    const flooded = refusals.length === LIMITS.webhookRefusalsPerMinute && Date.now() - (refusals[0] ?? 0) < MINUTE_MS;
    const proofs = proofsOf(request.headers, secret, forge);
    const most = flooded ? LIMITS.webhookBytesInFlood : LIMITS.webhookBytes;
    const fits = proofs.length === 0 || (await feed(request, proofs, most, start));
    if (fits && proofs.some((proof) => proof.holds())) return 202;
    if (refusals.push(Date.now()) > LIMITS.webhookRefusalsPerMinute) refusals.shift();
    if (flooded) return 429;
    return fits ? 401 : 413;
  }

  return (server, _options, done) => {
    server.removeAllContentTypeParsers();
    server.addContentTypeParser('*', (_request, _body, parsed) => parsed(null));
    server.post('/webhook', async ({ raw }, reply) => {
      const start: Buffer[] = [];
      const status = await statusOf(raw, start);
      if (status === 202) onHint(repositoryIn(Buffer.concat(start).toString()));
      // Otherwise Node would read the rest of the body, however long.
      else void reply.header('connection', 'close');
      if (status === 429) void reply.header('retry-after', MINUTE_MS / 1000);
      return reply.code(status).send(`${ANSWERS[status]}\n`);
    });
    done();
  };
}

/** False if the body is larger than `most`, or breaks off. Its first pieces are added to `start`. */
async function feed(
  request: IncomingMessage,
  proofs: readonly Proof[],
  most: number,
  start: Buffer[],
): Promise<boolean> {
  if (Number(request.headers['content-length']) > most) return false;
  let bytes = 0;
  try {
    for await (const piece of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      bytes += piece.length;
      if (bytes > most) return false;
      if (bytes <= LIMITS.webhookBytesInFlood) start.push(piece);
      for (const proof of proofs) proof.update(piece);
    }
    return true;
  } catch {
    return false;
  }
}

/** GitLab has its own name for it. GitHub and Gitea can send the JSON as a field of a form. */
function repositoryIn(body: string): string | undefined {
  try {
    const event: unknown = JSON.parse(
      body.startsWith('payload=') ? (new URLSearchParams(body).get('payload') ?? '') : body,
    );
    return textAt(event, 'project', 'path_with_namespace') ?? textAt(event, 'repository', 'full_name');
  } catch {
    return undefined;
  }
}
