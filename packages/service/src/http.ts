import { LIMITS, messageOf, UsageError } from '@tenantry/model';
import { fastify, type FastifyPluginCallback } from 'fastify';
import type { Registry } from 'prom-client';

export interface HttpOptions {
  host: string;
  port: number;
  metrics: Registry;
  problems: () => string[];
  /** What `/readyz` says while there are none. */
  remark: () => string;
  routes: readonly FastifyPluginCallback[];
}

export interface HttpServer {
  readonly url: string;
  close(): Promise<void>;
}

export async function startHttpServer(options: HttpOptions): Promise<HttpServer> {
  const { host, port, metrics, problems, remark, routes } = options;
  const server = fastify({ requestTimeout: LIMITS.requestSeconds * 1000, forceCloseConnections: true });
  server.get('/healthz', (_request, reply) => reply.send('ok\n'));
  server.get('/readyz', (_request, reply) => {
    const found = [...new Set(problems())];
    return found.length > 0 ? reply.code(503).send(`${found.join('\n')}\n`) : reply.send(`${remark()}\n`);
  });
  server.get('/metrics', async (_request, reply) => reply.type(metrics.contentType).send(await metrics.metrics()));
  for (const plugin of routes) await server.register(plugin);

  try {
    return { url: await server.listen({ host, port }), close: () => server.close() };
  } catch (error) {
    throw new UsageError(`cannot listen on ${host}:${port} (${messageOf(error)}); choose another with --listen`);
  }
}
