import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { FastifyPluginCallback } from 'fastify';

const ASSET_NAME = /^[\w-]+\.[a-z]+$/;
const ASSET_TYPES: Partial<Record<string, string>> = {
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
};

/**
 * The dashboard's page and assets. They hold no data, so they need no sign-in. In the bundle this module lies in
 * dist/chunks, beside dist/web.
 */
export function webFilesRoute(directory = new URL('../web/', import.meta.url)): FastifyPluginCallback {
  const read = (path: string): Promise<Buffer | undefined> => readFile(new URL(path, directory)).catch(() => undefined);

  return (server, _options, done) => {
    server.get('/', async (_request, reply) => {
      const page = await read('index.html');
      if (!page) return reply.code(404).send('this build has no dashboard; run npm run build\n');
      return reply
        .headers({ ...HEADERS, 'cache-control': 'no-cache' })
        .type('text/html; charset=utf-8')
        .send(page);
    });

    server.get<{ Params: { name: string } }>('/assets/:name', async ({ params: { name } }, reply) => {
      const type = ASSET_NAME.test(name) ? ASSET_TYPES[extname(name)] : undefined;
      const asset = type && (await read(`assets/${name}`));
      if (!asset) return reply.code(404).send('no such asset\n');
      // Assets are named by their content.
      return reply
        .headers({ ...HEADERS, 'cache-control': 'max-age=31536000, immutable' })
        .type(type)
        .send(asset);
    });
    done();
  };
}
