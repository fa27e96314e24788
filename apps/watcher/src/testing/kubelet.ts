import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { toolPath } from '@tenantry/toolchain';

const WEBSOCKET_GUID = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
const [STDOUT, STATUS] = [1, 3];

function frame(channel: number, text: string): Buffer {
  return Buffer.from([0x82, text.length + 1, channel, ...Buffer.from(text)]);
}

/** A mock on loopback. Every container has this log, and every command prints itself. */
export async function startKubelet(log: string): Promise<{ port: number; stop: () => void }> {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=kubelet -keyout -';
  const pem = execFileSync(toolPath('openssl'), request.split(' '), { stdio: 'pipe' });
  const server = createServer({ key: pem, cert: pem }, (_, response) => response.end(log));
  server.on('upgrade', ({ url = '', headers }, socket) => {
    const accept = createHash('sha1')
      .update(`${headers['sec-websocket-key'] ?? ''}${WEBSOCKET_GUID}`)
      .digest('base64');
    const head = [
      'HTTP/1.1 101 Switching Protocols',
      'Connection: Upgrade',
      'Upgrade: websocket',
      `Sec-WebSocket-Accept: ${accept}`,
      'Sec-WebSocket-Protocol: v4.channel.k8s.io',
    ];
    const command = new URL(url, 'https://kubelet').searchParams.getAll('command').join(' ');
    socket.on('error', () => socket.destroy());
    socket.write([...head, '', ''].join('\r\n'));
    socket
      .resume()
      .end(Buffer.concat([frame(STDOUT, command), frame(STATUS, '{"status":"Success"}'), Buffer.from([0x88, 0])]));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    stop: () => server.close().closeAllConnections(),
  };
}
