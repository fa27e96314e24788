import { randomInt } from 'node:crypto';
import { createServer, type Server } from 'node:net';

// Below the range from which the kernel picks ports, so that no outgoing connection takes one of ours.
const firstPort = 20_000;
const portCount = 6_000;

/**
 * A free loopback port that no other sandbox will pick while this process lives, even when nothing listens on it.
 * The claim is a listener on a twin port, which the kernel releases however this process ends.
 */
export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 200; attempt++) {
    const port = firstPort + randomInt(portCount);
    const claim = await tryListen(port + portCount);
    const trial = claim && (await tryListen(port));
    if (trial) {
      claim.unref();
      await new Promise((resolve) => trial.close(resolve));
      return port;
    }
    claim?.close();
  }
  throw new Error(`Found no free loopback port between ${firstPort} and ${firstPort + portCount}.`);
}

function tryListen(port: number): Promise<Server | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', () => resolve(undefined));
    server.listen(port, '127.0.0.1', () => resolve(server));
  });
}
