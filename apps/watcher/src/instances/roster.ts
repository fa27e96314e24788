import { lastTrusted, type Repository, whyOlder } from '@tenantry/git';
import { openCluster } from '@tenantry/kube';
import { UsageError } from '@tenantry/model';
import { requireInstance, type ServiceContext, type Source } from '@tenantry/service';
import type { WatcherOptions } from '../options.ts';
import { instanceAppliedFrom, TrustedTips } from '../trusted-tips.ts';

/** The instances that a service is to run. */
export interface Roster {
  instances: Awaited<ReturnType<Source['instancesAt']>>;
  /** The commit that they were read from, unless the tip is not trusted. */
  tip: string | undefined;
}

interface Followed {
  options: WatcherOptions;
  repository: Repository;
  source: Source;
}

/** Without `--all`: the one at `--path`, under the name that it has now. */
export async function readOnlyInstance(service: ServiceContext, followed: Followed): Promise<Roster> {
  const { options, repository, source } = followed;
  const { path = '.' } = options;
  const tip = await source.remoteTip();
  const refusal = await repository.whyUntrusted(tip);
  // A tip that is refused does not get to name the instance.
  const name = options.verify === undefined ? undefined : await instanceRefusing(service, followed, tip);
  if (name !== undefined) return { instances: [{ path, name }], tip: undefined };
  if (refusal === undefined) return { instances: [{ path, name: requireInstance(await source.at(tip)).name }], tip };
  throw new UsageError(
    `${refusal}, and this cluster has no earlier commit to keep; push a commit that is signed by a key in --verify`,
  );
}

/** The instance that the cluster has, if the tip is not signed, or is older than its last good commit. */
async function instanceRefusing(
  { env, network }: ServiceContext,
  followed: Followed,
  tip: string,
): Promise<string | undefined> {
  const { kubeconfig, context } = followed.options;
  const cluster = await openCluster({ kubeconfig, context, env, network });
  try {
    const name = await instanceAppliedFrom(followed, cluster, tip);
    return name && (await new TrustedTips(followed, cluster, name).at(tip)).refusal ? name : undefined;
  } finally {
    await cluster.close();
  }
}

/** With `--all`. Under `--verify`, only a signed commit that is no older than the last adds or removes an instance. */
export class Rosters {
  #last: { commit: string; instances: Roster['instances'] } | undefined;

  constructor(private readonly followed: Followed) {}

  async at(tip: string): Promise<Roster> {
    const commit = (await this.#mayTake(tip)) ? tip : (this.#last?.commit ?? (await this.#lastSigned(tip)));
    if (this.#last?.commit !== commit)
      this.#last = { commit, instances: await this.followed.source.instancesAt(commit) };
    return { instances: this.#last.instances, tip: commit === tip ? tip : undefined };
  }

  async #mayTake(commit: string): Promise<boolean> {
    const { options, repository } = this.followed;
    if (options.verify === undefined) return true;
    if (await repository.whyUntrusted(commit)) return false;
    if (!this.#last || this.#last.commit === commit) return true;
    const { head } = await repository.identify(this.#last.commit);
    return !head || !(await whyOlder(repository, commit, head));
  }

  async #lastSigned(tip: string): Promise<string> {
    const commit = await lastTrusted(this.followed.repository, tip);
    if (commit !== undefined) return commit;
    throw new UsageError(
      'no recent commit is trusted, so no instance is known; push one that is signed by a key in --verify',
    );
  }
}
