import { createCatalogReader } from '@tenantry/catalog';
import { openRepository } from '@tenantry/git';
import { localPlayStages, Plays } from '@tenantry/kinds';
import { openCluster } from '@tenantry/kube';
import {
  localStages,
  Reconciler,
  type Snapshot,
  snapshotOf,
  type SourceFetcher,
  type SyncOutcome,
} from '@tenantry/pipeline';
import { statusFiles } from '@tenantry/report';
import { dryRunPods, promote, RolloutHost } from '@tenantry/rollouts';
import { createTempDirectory, createWorkingCopy } from '@tenantry/sandbox';
import { onTestFinished } from 'vitest';
import { ADDONS } from '../addons.ts';
import { GATES } from '../gates.ts';
import { KINDS } from '../kinds.ts';
import { type Files, textOf, type useBench } from './bench.ts';

type Bench = ReturnType<typeof useBench>;

/** Writes the status of the Deployment `web`, as its controller would. */
export async function setAvailable({ sandbox }: Bench, namespace: string, isAvailable: boolean) {
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments/web`;
  const status = {
    replicas: 1,
    readyReplicas: Number(isAvailable),
    availableReplicas: Number(isAvailable),
    conditions: [{ type: 'Available', status: isAvailable ? 'True' : 'False' }],
  };
  await sandbox.request('PUT', `${path}/status`, { ...(await sandbox.get(path)), status });
}

/** A git repository whose instances sync to the bench's cluster when told to, by a clock that the test moves. */
export async function rolloutRepository(bench: Bench, files: Files, fetcher?: SourceFetcher) {
  const [copy, clone] = await Promise.all([createWorkingCopy(), createTempDirectory('rollouts')]);
  const { network, renderer, ansible } = bench;
  const repository = await openRepository({ url: copy.dir, directory: clone.path, network });
  const reader = createCatalogReader({ kinds: KINDS });
  const cluster = await openCluster({ kubeconfig: bench.proxy.kubeconfig, env: {}, network });
  const now = cluster.client.now.bind(cluster.client);
  let skippedMs = 0;
  cluster.client.now = () => now() + skippedMs;
  const plays = new Plays({
    stages: { ...localPlayStages({ cluster, ansible }, 1), check: () => Promise.resolve([]) },
    onEnd: () => undefined,
  });
  onTestFinished(async () => {
    await Promise.all([plays.close(), repository.close()]);
    await Promise.all([cluster.close(), copy.remove(), clone.remove()]);
  });

  let tip = '';
  async function commit(changes: Files, message = 'Change') {
    const texts = Object.entries(changes).map(([path, content]) => [path, content === null ? null : textOf(content)]);
    return (tip = await copy.commit(message, Object.fromEntries(texts)));
  }
  async function git(...args: string[]) {
    await copy.git(...args);
    return (tip = (await copy.git('rev-parse', 'HEAD')).trim());
  }
  await commit(files);

  function instance(name: string, path = '.') {
    let reconciler: Reconciler | undefined;
    let outcome: SyncOutcome | undefined;
    let current: Snapshot | undefined;
    const snapshot = async (at = tip) =>
      snapshotOf({ repository, reader, commit: await repository.fetch(at), path, fetcher });

    async function pass(options: { verify?: boolean } = {}) {
      reconciler ??= await Reconciler.open({
        instance: name,
        cluster,
        renderer,
        confirmTarget: true,
        follows: { branch: 'main', remoteTip: () => Promise.resolve(tip) },
        gates: GATES,
        addons: ADDONS,
        stages: localStages(cluster, renderer, ADDONS),
        hosts: [plays, new RolloutHost(network, (pods) => dryRunPods(cluster, pods))],
      });
      if (current?.catalog.revision !== tip) current = await snapshot();
      outcome = await reconciler.sync(current, options);
      return outcome.result;
    }

    /** Two passes: one to act, and one to see what came of it. */
    async function sync({ verify = false } = {}) {
      await reconciler?.reload();
      await pass({ verify });
      return pass();
    }

    return {
      snapshot,
      pass,
      sync,
      reload: () => reconciler?.reload(),
      /** For after a commit to a team's own repository. */
      reread: () => void (current = undefined),
      restart: () => void (reconciler = current = undefined),
      get view() {
        return reconciler?.view;
      },
      get departed() {
        return outcome?.departed ?? [];
      },
      get rollouts() {
        return outcome?.result.rollouts ?? [];
      },
      unit: (id: string) => outcome?.result.units.find((unit) => unit.id === id),
      promote: (commit?: string) => promote(cluster.client, name, { commit, by: 'a test' }),
      /** Lets time go by, and syncs. */
      async after(milliseconds: number) {
        skippedMs += milliseconds;
        return sync();
      },
      /** Writes the status branch, as the service does. */
      async report() {
        if (!outcome) return;
        const branch = `tenantry/status/${name}`;
        await repository.publish({ branch, files: statusFiles(name, outcome.result), message: () => 'Status' });
      },
    };
  }

  const skip = (milliseconds: number) => void (skippedMs += milliseconds);
  const lines = async (...args: string[]) => (await copy.git(...args)).trim().split('\n');
  return { commit, git, lines, instance, skip, cluster, directory: copy.dir, now: () => cluster.client.now() };
}
