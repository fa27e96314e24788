import type { ForgeName } from '@tenantry/forge';
import type { FastifyPluginCallback } from 'fastify';
import { isAuthentic, PROOF_HEADERS } from './webhook-auth.ts';

/** GitHub and GitLab send nothing larger. */
const LARGEST_BODY = 25 * 1024 * 1024;
const REFUSAL = 'the signature or token does not match TENANTRY_WEBHOOK_SECRET\n';

export interface WebhookOptions {
  secret: string | undefined;
  forge: ForgeName | undefined;
  onHint: () => void;
}

/** A delivery only means "poll now", so its body is checked and never parsed. */
export function webhookRoute({ secret, forge, onHint }: WebhookOptions): FastifyPluginCallback {
  return (server, _options, done) => {
    server.removeAllContentTypeParsers();
    server.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, parsed) => parsed(null, body));

    // What can be refused without its body is refused before that is read.
    server.addHook('onRequest', ({ headers }, reply, next) => {
      if (!secret) void reply.code(403).send('webhooks are off, because TENANTRY_WEBHOOK_SECRET is not set\n');
      else if (!PROOF_HEADERS.some((name) => name in headers)) void reply.code(401).send(REFUSAL);
      else next();
    });

    server.post<{ Body: Buffer | undefined }>('/webhook', { bodyLimit: LARGEST_BODY }, ({ headers, body }, reply) => {
      const delivery = { headers, body: body ?? Buffer.alloc(0) };
      if (!secret || !isAuthentic(delivery, secret, forge)) return reply.code(401).send(REFUSAL);
      onHint();
      return reply.code(202).send('accepted\n');
    });
    done();
  };
}
