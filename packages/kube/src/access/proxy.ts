import { timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { type Duplex, Readable } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
import { messageOf } from '@tenantry/model';
import { ApiError } from '../api/errors.ts';
import type { ForeignAnswer, ForeignRequest, HeaderMap } from '../api/relay.ts';
import { LOOPBACK } from './certificate.ts';

export type Forward = (request: ForeignRequest) => Promise<ForeignAnswer>;

interface ProxyOptions {
  tls: { cert: string; key: string };
  token: string;
  forward: Forward;
}

/** Ten times what the API server takes for an object. */
const LARGEST_BODY = 32 * 1024 * 1024;

/** These describe one connection or one encoding of the body, and each leg has its own. */
const OF_ONE_LEG = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|host|expect|content-length)$/;

/** Serves HTTPS on loopback, and hands the requests that carry the token to `forward`. */
export async function startProxy(options: ProxyOptions): Promise<{ url: string; close: () => Promise<void> }> {
  const server = createServer(options.tls);
  // A run pauses between requests, and a client that reuses a connection as it closes does not retry a write.
  server.keepAliveTimeout = 0;
  const sockets = new Set<Duplex>();
  server.on('connection', (socket: Duplex) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  });
  server.on('request', (request, response) => {
    respond(options, request, response).catch(() => response.destroy());
  });
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    tunnel(options, request, socket, head).catch(() => socket.destroy());
  });
  await once(server.listen(0, LOOPBACK), 'listening');

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    for (const socket of sockets) socket.destroy();
    await closed;
  }
  return { url: `https://${LOOPBACK}:${(server.address() as AddressInfo).port}`, close };
}

async function respond(options: ProxyOptions, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { status, headers, body } = await answerTo(options, request, closingOf(response));
  // A watch may have nothing to say for a long time.
  response.writeHead(status, endToEnd(headers)).flushHeaders();
  await pipeline(body, response);
}

async function tunnel(options: ProxyOptions, request: IncomingMessage, caller: Duplex, head: Buffer): Promise<void> {
  const { status, headers, body, socket } = await answerTo(
    options,
    request,
    closingOf(caller),
    request.headers.upgrade,
  );
  const shown = socket ? headers : { ...endToEnd(headers), connection: 'close' };
  const lines = Object.entries(shown).flatMap(([name, values = []]) => [values].flat().map((one) => `${name}: ${one}`));
  caller.write([`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`, ...lines, '', ''].join('\r\n'), 'latin1');
  if (!socket) return pipeline(body, caller);
  socket.write(head);
  socket.on('error', () => caller.destroy());
  caller.pipe(socket).pipe(caller);
  await finished(caller).finally(() => socket.destroy());
}

async function answerTo(
  { token, forward }: ProxyOptions,
  request: IncomingMessage,
  signal: AbortSignal,
  upgrade?: string,
): Promise<ForeignAnswer> {
  const { method = 'GET', url: path = '', headers } = request;
  try {
    if (!sameText(headers.authorization ?? '', `Bearer ${token}`)) {
      throw new ApiError(401, 'Unauthorized', "the request does not carry this run's token");
    }
    // A gateway may serve several clusters, each under a path of its own.
    if (!path.startsWith('/') || /^[^?]*(\/|%2f)(\.|%2e){2}(\/|%2f|\?|$)/i.test(path)) {
      throw new ApiError(400, 'BadRequest', 'the path must start with "/" and hold no ".."');
    }
    const body = upgrade === undefined ? await readBody(request) : undefined;
    return await forward({ method, path, headers: endToEnd(headers), body, upgrade, signal });
  } catch (error) {
    return statusAnswer(error instanceof ApiError ? error : new ApiError(502, '', messageOf(error)));
  }
}

async function readBody(request: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= LARGEST_BODY) chunks.push(chunk);
  }
  if (size > LARGEST_BODY) throw new ApiError(413, 'RequestEntityTooLarge', 'the request is larger than 32 MiB');
  return size > 0 ? Buffer.concat(chunks) : undefined;
}

function statusAnswer({ status, reason, message }: ApiError): ForeignAnswer {
  const body = { apiVersion: 'v1', kind: 'Status', status: 'Failure', code: status, reason, message };
  return { status, headers: { 'content-type': 'application/json' }, body: Readable.from(JSON.stringify(body)) };
}

function endToEnd(headers: HeaderMap): HeaderMap {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !OF_ONE_LEG.test(name)));
}

function closingOf(stream: Duplex | ServerResponse): AbortSignal {
  const controller = new AbortController();
  stream.once('close', () => controller.abort());
  return controller.signal;
}

function sameText(given: string, wanted: string): boolean {
  const [left, right] = [Buffer.from(given), Buffer.from(wanted)];
  return left.length === right.length && timingSafeEqual(left, right);
}
