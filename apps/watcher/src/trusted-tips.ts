import { posix } from 'node:path';
import { readInstances } from '@tenantry/apply';
import { type Head, isObjectId, type Repository, whyOlder } from '@tenantry/git';
import type { Cluster } from '@tenantry/kube';
import { unlessGone } from '@tenantry/model';
import type { Snapshot, SourceFetcher } from '@tenantry/pipeline';
import type { Source } from '@tenantry/service';
import type { WatcherOptions } from './options.ts';

interface Followed {
  options: Pick<WatcherOptions, 'verify' | 'path'>;
  repository: Repository;
  source: Source;
}

export interface Tip {
  commit: string;
  /** What the cluster is to be kept at. With a refusal, that is the last good commit, if it can be had. */
  snapshot: Snapshot | undefined;
  /** Why the commit is not trusted. */
  refusal?: string;
}

/** Decides, under `--verify`, whether a tip takes the last good commit's place. Nothing is read from one that does not. */
export class TrustedTips {
  #good: Snapshot | undefined;
  #changes = 0;
  #changesRead = 0;

  constructor(
    private readonly followed: Followed,
    private readonly cluster: Cluster,
    private readonly instance: string,
    private readonly fetcher?: SourceFetcher,
  ) {}

  /** A team's own repository has changed, so the same commit has to be read again. */
  outdate(): void {
    this.#changes++;
  }

  get isOutdated(): boolean {
    return this.#changesRead < this.#changes;
  }

  async at(commit: string): Promise<Tip> {
    const { options, repository } = this.followed;
    const untrusted = await repository.whyUntrusted(commit);
    if (options.verify === undefined || (!untrusted && commit === this.#good?.catalog.revision)) {
      return { commit, snapshot: await this.#take(commit) };
    }
    const last = await this.#lastGood();
    const refusal = untrusted ?? (last && (await whyOlder(repository, commit, last)));
    if (refusal === undefined) return { commit, snapshot: await this.#take(commit) };
    const snapshot = last && (await this.#take(last.oid).catch(unlessGone));
    const kept = snapshot ? `${last.oid.slice(0, 7)} stays in force` : 'no earlier commit can be had';
    return { commit, snapshot, refusal: `${refusal}; ${kept} until a new commit is signed by a trusted key` };
  }

  async #take(commit: string): Promise<Snapshot> {
    if (this.#good?.catalog.revision === commit && !this.isOutdated) return this.#good;
    const changes = this.#changes;
    this.#good = await this.followed.source.at(commit, this.fetcher);
    this.#changesRead = changes;
    return this.#good;
  }

  /** The Instance outlasts restarts and leaders, but a commit that changes no unit is not written to it. */
  async #lastGood(): Promise<Pick<Head, 'oid' | 'time'> | undefined> {
    const status = (await readInstances(this.cluster.client)).get(this.instance);
    const legacy = status && !status.source && isObjectId(status.revision);
    const applied = legacy ? { oid: status.revision, time: 0 } : status?.source?.commit;
    const good = (await this.#good?.identify())?.head;
    return good && (!applied || (await good.descendsFrom(applied.oid, applied.time))) ? good : applied;
  }
}

/** The one instance that the cluster has from this repository, path and branch. */
export async function instanceAppliedFrom(
  { options, repository, source }: Followed,
  cluster: Cluster,
  commit: string,
): Promise<string | undefined> {
  const { repositories, prefix } = await repository.identify(commit);
  const path = posix.join('.', prefix, options.path ?? '.', '.');
  const [only, ...others] = [...(await readInstances(cluster.client))].filter(
    ([, { source: bound }]) =>
      bound?.path === path &&
      (bound.branch ?? source.branch) === source.branch &&
      bound.repositories.some((address) => repositories.includes(address)),
  );
  return others.length === 0 ? only?.[0] : undefined;
}
