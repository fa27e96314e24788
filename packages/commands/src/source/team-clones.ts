import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isOfHost } from '@tenantry/git';
import type { Cluster } from '@tenantry/kube';
import { digestOf, messageOf } from '@tenantry/model';
import { type Checkout, fetchKeyOf, type SourceFetcher, type WantedSource } from '@tenantry/pipeline';
import pLimit from 'p-limit';
import { TeamClone } from './team-clone.ts';
import type { PlatformAccess } from './team-login.ts';

const PARALLEL_FETCHES = 8;

/** The teams' own repositories for one command. Each is fetched once, into a directory that `close` removes. */
export class TeamClones {
  readonly #fetched = new Map<string, Promise<Checkout>>();
  readonly #clones: TeamClone[] = [];
  readonly #inTurn = pLimit(PARALLEL_FETCHES);
  #directory: Promise<string> | undefined;

  constructor(private readonly platform: PlatformAccess) {}

  /** `instance` tells apart the clusters that `connect` gives. It is called only for a `secretRef`. */
  fetcherFor(instance: string, connect: () => Promise<Cluster | undefined>): SourceFetcher {
    let connecting: Promise<Cluster | undefined> | undefined;
    return {
      platform: this.platform.url,
      promptly: (work) => work,
      fetch: (source) => {
        const key = fetchKeyOf(source, instance);
        const fetching =
          this.#fetched.get(key) ??
          this.#inTurn(() => this.#fetch(source, key, () => (connecting ??= connect()))).catch((error: unknown) => ({
            fault: messageOf(error),
          }));
        this.#fetched.set(key, fetching);
        return fetching;
      },
    };
  }

  async close(): Promise<void> {
    await Promise.all(this.#clones.map((clone) => clone.close()));
    if (this.#directory) await rm(await this.#directory, { recursive: true, force: true });
  }

  async #fetch(source: WantedSource, key: string, connect: () => Promise<Cluster | undefined>): Promise<Checkout> {
    const cluster = source.secretName === undefined ? undefined : await connect();
    const lacksSecret = source.secretName !== undefined && !cluster;
    const unread = { remark: 'its Secret is in the cluster, which is not asked here' };
    if (lacksSecret && !isOfHost(this.platform.url, source.repo)) return unread;
    const parent = await (this.#directory ??= mkdtemp(join(tmpdir(), 'tenantry-teams-')));
    const clone = new TeamClone(source, this.platform, join(parent, digestOf(key).slice(0, 16)));
    this.#clones.push(clone);
    const checkout = await clone.refresh(cluster);
    return lacksSecret && !checkout.tree ? unread : checkout;
  }
}
