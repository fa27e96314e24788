import type { FastifyPluginCallback } from 'fastify';
import type { Gate } from './gate.ts';

const TELLING_OF_ALL = ['/metrics', '/readyz'];

/** A proxy that signs a team in passes on every path, and these can name any unit. */
export function monitoringGuard(gate: Gate): FastifyPluginCallback {
  const guard: FastifyPluginCallback = (server, _options, done) => {
    server.addHook('onRequest', (request, reply, next) => {
      if (!TELLING_OF_ALL.includes(request.routeOptions.url ?? '') || !gate.isFromTeam(request)) next();
      else void reply.code(403).send('through the proxy, this is only for --proxy-admin-groups\n');
    });
    done();
  };
  // Fastify would otherwise keep the hook to this plugin's own routes.
  return Object.assign(guard, { [Symbol.for('skip-override')]: true });
}
