import { unescape } from 'node:querystring';
import type { ConnectionOptions } from 'node:tls';
import { type Dispatcher, Pool, ProxyAgent } from 'undici';
import { ProxyError } from './describe-error.ts';

const TUNNEL_TIMEOUT_MS = 30_000;

export function createProxyAgent(
  proxy: URL,
  tls: { readonly proxy: ConnectionOptions; readonly server: ConnectionOptions },
  pool: Pool.Options,
): Dispatcher {
  const credentials = Buffer.from(`${unescape(proxy.username)}:${unescape(proxy.password)}`);
  return new ProxyAgent({
    ...pool,
    uri: proxy.href,
    ...(proxy.username && { token: `Basic ${credentials.toString('base64')}` }),
    // Most proxies allow CONNECT to port 443 only, so plain HTTP is forwarded instead.
    proxyTunnel: false,
    proxyTls: tls.proxy,
    requestTls: tls.server,
    clientFactory: (_, options) => createTunnelPool(proxy, options),
  });
}

/** Names the proxy in its failures. Left as they are, undici would redial for ever a proxy that hangs up. */
function createTunnelPool(proxy: URL, options: Pool.Options): Dispatcher {
  const pool = new Pool(proxy.origin, { ...options, headersTimeout: TUNNEL_TIMEOUT_MS });
  const connect = pool.connect.bind(pool);
  return Object.assign(pool, {
    async connect(request: Dispatcher.ConnectOptions): Promise<Dispatcher.ConnectData> {
      const tunnel = await connect(request).catch((cause: unknown) => {
        throw ProxyError.unreachable(proxy, cause);
      });
      if (tunnel.statusCode === 200) return tunnel;
      tunnel.socket.on('error', () => undefined).destroy();
      throw ProxyError.refused(proxy, request.path, tunnel.statusCode);
    },
  });
}
