import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Relay {
  /** The server's URL, with the relay's port. */
  url: string;
  stop(): void;
}

/** A TCP relay on loopback that holds each direction for `delayMs`. TLS and HTTP/2 pass through it untouched. */
export async function startRelay(server: string, delayMs: number): Promise<Relay> {
  const url = new URL(server);
  const target = { host: url.hostname, port: Number(url.port) };
  const options = { noDelay: true, allowHalfOpen: true };
  const sockets = new Set<Socket>();
  const listener = createServer(options, (near) => {
    const far = connect({ ...target, ...options });
    for (const socket of [near, far]) sockets.add(socket.on('close', () => sockets.delete(socket)));
    forward(near, far, delayMs);
    forward(far, near, delayMs);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  url.port = String((listener.address() as AddressInfo).port);
  return {
    url: url.origin,
    stop() {
      listener.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function forward(from: Socket, to: Socket, delayMs: number): void {
  let queue = Promise.resolve();
  // Each piece is timed from its own arrival, so that the delays overlap as on a wire.
  function later(step: () => void): void {
    const due = performance.now() + delayMs;
    queue = queue.then(async () => {
      // A timer can fire early.
      while (performance.now() < due) await sleep(due - performance.now());
      step();
    });
  }
  from.on('data', (piece) => later(() => to.write(piece)));
  from.on('end', () => later(() => to.end()));
  from.on('error', () => later(() => to.destroy()));
}
