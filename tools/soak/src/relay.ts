import { once } from 'node:events';
import { createServer, type IncomingMessage, request as send, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { freePort } from '@tenantry/sandbox';

export interface Exchange {
  /** `METHOD /path?query`. */
  line: string;
  answer: Buffer;
}

export interface GiteaRelay {
  readonly origin: string;
  /** Resolves at the next answer that matches. With `cut`, only its first half is delivered. */
  next(matches: (exchange: Exchange) => boolean, options?: { cut: boolean }): Promise<void>;
  /** Cuts every connection, and refuses new ones. */
  halt(): void;
  resume(): Promise<void>;
}

interface Trap {
  matches: (exchange: Exchange) => boolean;
  cut: boolean;
  spring: () => void;
}

/** The service's only way to Gitea, for git and the API alike. */
export async function startGiteaRelay(upstream: string): Promise<GiteaRelay> {
  const traps = new Set<Trap>();

  async function pass(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url = '', headers } = request;
    const body = await buffer(request);
    const real = await new Promise<IncomingMessage>((resolve, reject) => {
      send(upstream + url, { method, headers, agent: false }, resolve)
        .on('error', reject)
        .end(body);
    });
    const answer = await buffer(real);
    if (response.destroyed) return;
    const sprung = [...traps].filter(({ matches }) => matches({ line: `${method} ${url}`, answer }));
    response.writeHead(real.statusCode ?? 502, real.headers);
    if (sprung.some(({ cut }) => cut)) response.write(answer.subarray(0, answer.length >> 1), () => response.destroy());
    else response.end(answer);
    for (const trap of sprung) {
      traps.delete(trap);
      trap.spring();
    }
  }

  const server = createServer((request, response) => void pass(request, response).catch(() => response.destroy()));
  const port = await freePort();
  async function resume(): Promise<void> {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  }
  await resume();
  return {
    origin: `http://127.0.0.1:${port}`,
    next: (matches, { cut } = { cut: false }) => new Promise((spring) => traps.add({ matches, cut, spring })),
    halt: () => server.close().closeAllConnections(),
    resume,
  };
}
