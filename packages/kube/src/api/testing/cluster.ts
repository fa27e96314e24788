import { createNetwork } from '@tenantry/net';
import { startApiProxy, startCluster } from '@tenantry/sandbox';
import { connectCluster, type ConnectOptions } from '../connect.ts';

/** A real API server, with one client that goes straight to it and one that goes through the proxy. */
export async function startApiFixture() {
  const cluster = await startCluster({ controllers: false });
  const proxy = await startApiProxy(cluster);
  const network = createNetwork({ env: {} });
  const connect = (options: Partial<ConnectOptions>) => connectCluster({ env: {}, network, ...options });
  const direct = await connect({ kubeconfig: cluster.productKubeconfig });
  const proxied = await connect({ kubeconfig: proxy.kubeconfig });
  async function stop() {
    await network.close();
    await proxy.stop();
    await cluster.stop();
  }
  return { cluster, proxy, direct, proxied, connect, stop };
}
