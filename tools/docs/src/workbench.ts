import { once } from 'node:events';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createTempDirectory } from '@tenantry/sandbox';
import { type Run, runTenantry } from './cli.ts';

/** Where examples run: with no cluster, no network and a home of their own. */
export interface Workbench {
  /** A new, empty directory named `platform`. */
  createDirectory(): Promise<string>;
  run(args: readonly string[], directory: string): Promise<Run>;
  close(): Promise<void>;
}

export async function openWorkbench(): Promise<Workbench> {
  const home = await createTempDirectory('docs');
  // Examples name hosts such as charts.example.org. This proxy answers in their place, so that none is ever asked.
  const proxy = createServer((_request, response) => response.writeHead(403).end())
    .on('connect', (_request, socket) => socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'))
    .listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const env = {
    HOME: home.path,
    KUBECONFIG: join(home.path, 'no-kubeconfig'),
    TENANTRY_DATA_DIR: join(home.path, 'data'),
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
  };
  return {
    async createDirectory() {
      const directory = join(await mkdtemp(join(home.path, 'page-')), 'platform');
      await mkdir(directory);
      return directory;
    },
    run: (args, directory) => runTenantry(args, directory, env),
    async close() {
      proxy.close().closeAllConnections();
      await home.remove();
    },
  };
}
