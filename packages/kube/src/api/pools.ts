import { sameJson } from '@tenantry/model';
import type { Network } from '@tenantry/net';
import type { Dispatcher } from 'undici';
import type { Credentials } from './credentials.ts';
import type { Cluster } from './kubeconfig-schema.ts';

export const CONNECTIONS = 16;

interface PoolPair {
  requests: Dispatcher;
  /** Unbounded and apart, as each watch holds a connection for minutes. */
  watches: Dispatcher;
}

/** Keep-alive connections to one cluster, which are replaced when its certificates change. */
export class Pools {
  readonly #network: Network;
  readonly #cluster: Cluster;
  readonly #open = new Set<Dispatcher>();
  #current?: { tls: Credentials['tls']; pair: PoolPair };

  constructor(network: Network, cluster: Cluster) {
    this.#network = network;
    this.#cluster = cluster;
  }

  for(tls: Credentials['tls']): PoolPair {
    const previous = this.#current;
    if (previous?.tls === tls) return previous.pair;
    const pair = previous && sameJson(previous.tls, tls) ? previous.pair : this.#create(tls);
    this.#current = { tls, pair };
    if (previous && previous.pair !== pair) this.#retire(previous.pair);
    return pair;
  }

  async destroy(): Promise<void> {
    await Promise.allSettled([...this.#open].map((pool) => pool.destroy()));
  }

  #create(tls: Credentials['tls']): PoolPair {
    const options = {
      ...tls,
      rejectUnauthorized: !this.#cluster['insecure-skip-tls-verify'],
      servername: this.#cluster['tls-server-name'],
      proxyUrl: this.#cluster['proxy-url'],
    };
    const requests = this.#network.dispatcher({ ...options, connections: CONNECTIONS });
    const watches = this.#network.dispatcher(options);
    this.#open.add(requests).add(watches);
    return { requests, watches };
  }

  #retire({ requests, watches }: PoolPair): void {
    for (const pool of [requests, watches]) pool.close(() => this.#open.delete(pool));
  }
}
