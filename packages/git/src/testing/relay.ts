import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly sent: string;
  readonly answer: Buffer;
}

/** Stands in front of a real git server and records what passes. `deliver` can be replaced to spoil an answer. */
export async function startRelay(repositoryUrl: string) {
  const upstream = new URL(repositoryUrl);
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const real = await fetch(upstream.origin + request.url, {
      method: request.method,
      headers: Object.entries(request.headers)
        .filter(([name]) => ['authorization', 'content-type', 'git-protocol'].includes(name))
        .map(([name, value]) => [name, String(value)]),
      body: body.length > 0 ? body : undefined,
    });
    const exchange = { request, response, sent: body.toString(), answer: Buffer.from(await real.arrayBuffer()) };
    response.statusCode = real.status;
    response.setHeader('content-type', real.headers.get('content-type') ?? '');
    relay.exchanges.push(exchange);
    relay.deliver(exchange);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const relay = { origin, url: origin + upstream.pathname, exchanges: [] as Exchange[], deliver: faithfully };
  return relay;
}

export function faithfully({ response, answer }: Exchange) {
  response.end(answer);
}
