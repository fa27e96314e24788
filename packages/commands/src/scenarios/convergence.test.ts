import { listRecords } from '@tenantry/apply';
import { localStages, Reconciler } from '@tenantry/pipeline';
import { createWorkingCopy } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { ADDONS } from '../addons.ts';
import { GATES } from '../gates.ts';
import { applySnapshot } from '../apply.ts';
import { listWaiting, pruneNow } from '../prune.ts';
import { openSource } from '../source/open-source.ts';
import { useBench } from '../testing/bench.ts';
import { DATABASES, dataFilesOf, dataHistories, EVERY_SLIP, HOLDERS } from '../testing/data-histories.ts';
import { filesOf, FIRST_COMMIT, histories, nextCommit, wantedBy } from '../testing/histories.ts';
import { LastingData } from '../testing/lasting-data.ts';
import fc from 'fast-check';

const bench = useBench();
const RUNS = Number(process.env.CONVERGENCE_RUNS ?? 4);
const SEED = Number(process.env.CONVERGENCE_SEED ?? 19);
const MOST_PASSES = 10;
const COLLECTIONS = [
  ...['namespaces', 'configmaps', 'secrets', 'services', 'serviceaccounts', 'resourcequotas', 'limitranges'].map(
    (plural) => `/api/v1/${plural}`,
  ),
  '/apis/apps/v1/deployments',
  '/apis/networking.k8s.io/v1/networkpolicies',
  '/apis/rbac.authorization.k8s.io/v1/rolebindings',
  '/apis/miscscripts.pnnl.gov/v1beta1/tenantnamespaces',
];
/** What the server assigns, and what tells of history. */
const INCIDENTAL = new Set([
  ...[
    'uid',
    'resourceVersion',
    'generation',
    'creationTimestamp',
    'managedFields',
    'status',
    'clusterIP',
    'clusterIPs',
  ],
  ...['deployment.kubernetes.io/revision', 'tenantry.dev/digest'],
]);

/** By `kind namespace/name`. It goes by name and not by label, so that an object that has lost its marks shows too. */
async function objectsOf(prefix) {
  const lists = await Promise.all(COLLECTIONS.map(async (path) => ({ path, ...(await bench.sandbox.get(path)) })));
  const all = lists.flatMap(({ path, kind, items = [] }) =>
    items.map((object) => {
      const { namespace = '', name } = object.metadata;
      const address = `${path.replace(/\/\w+$/, (plural) => (namespace ? `/namespaces/${namespace}` : '') + plural)}/${name}`;
      return [`${kind.replace(/List$/, '')} ${namespace}/${name}`, { address, object }];
    }),
  );
  // Kubernetes' controllers add the first two to each namespace, in their own time. Helm's records are history.
  return new Map(
    all.filter(([key]) => key.includes(`${prefix}-`) && !/\/(default$|kube-root-ca|sh\.helm\.)/.test(key)),
  );
}

/** Does what the namespace controller would, without its five seconds' wait. */
async function finishNamespaces(objects) {
  for (const [key, { address, object }] of objects) {
    if (!key.startsWith('Namespace ') || !object.metadata.deletionTimestamp) continue;
    const inside = [...objects.values()].filter((each) => each.object.metadata.namespace === object.metadata.name);
    await Promise.all(inside.map((each) => bench.sandbox.request('DELETE', each.address)));
    const { name, uid } = object.metadata;
    const live = await bench.sandbox.get(address);
    if (live?.metadata.uid === uid)
      await bench.sandbox.request('PUT', `/api/v1/namespaces/${name}/finalize`, { ...live, spec: {} });
  }
}

/** One instance and its service. No pass looks for drift, as that would cover up for a change that was missed. */
async function serve(cluster, prefix) {
  const { renderer } = bench;
  const repository = await bench.repository(prefix, {}, { prune: { grace: '0s' } });
  const open = () =>
    Reconciler.open({
      gates: GATES,
      addons: ADDONS,
      instance: prefix,
      cluster,
      renderer,
      stages: localStages(cluster, renderer, ADDONS),
    });
  let reconciler = await open();
  let paths = [];

  async function sync(commit, restart) {
    const files = filesOf(commit, prefix);
    await repository.write({
      ...Object.fromEntries(paths.filter((path) => !(path in files)).map((path) => [path, null])),
      ...files,
    });
    paths = Object.keys(files);
    if (restart) reconciler = await open();
    const outcome = await reconciler.sync(await repository.snapshot());
    const objects = await objectsOf(prefix);
    await finishNamespaces(objects);
    return { ...outcome, objects };
  }

  /** The cluster and the records once nothing is left to do, with the prefix taken out. */
  async function settle(commit) {
    let last = await sync(commit, false);
    const isBusy = ({ result, waits }) =>
      waits.some(({ on }) => on !== 'health') ||
      result.units.some(({ state }) => !['Ready', 'Progressing'].includes(state));
    // A restart forgets the back-off.
    for (let passes = 0; passes < MOST_PASSES && isBusy(last); passes++) last = await sync(commit, true);
    expect(isBusy(last) ? last.result.units.map(({ id, state, message }) => `${id} ${state} ${message}`) : []).toEqual(
      [],
    );
    const units = last.result.units.map(({ id, objects }) => [
      id,
      objects.map(({ kind, name }) => `${kind} ${name}`).sort(),
    ]);
    const content = [...last.objects].map(([key, { object }]) => [key, object]);
    const text = JSON.stringify(
      { units: Object.fromEntries(units), objects: Object.fromEntries(content) },
      (key, value) => (INCIDENTAL.has(key) ? undefined : value),
    );
    return { objects: last.objects, picture: JSON.parse(text.replaceAll(prefix, 'x')) };
  }
  return { sync, settle };
}

test(
  'after any commits and reverts the cluster equals a fresh apply of the last, and what stayed wanted kept its UID',
  { timeout: RUNS * 240_000 },
  async () => {
    let runs = 0;
    const property = fc.asyncProperty(histories, (history) =>
      bench.withCluster(async (cluster) => {
        const [prefix, fresh] = [`lived${++runs}q`, `fresh${runs}q`];
        const service = await serve(cluster, prefix);
        const log = [];
        let uids = new Map();
        function record(commit, objects) {
          log.push(commit);
          const wanted = wantedBy(commit, prefix);
          const kept = [...uids].filter(([key]) => wanted.includes(key));
          uids = new Map(kept);
          if (!objects) return;
          const now = wanted
            .map((key) => [key, objects.get(key)?.object.metadata])
            .filter(([, metadata]) => metadata && !metadata.deletionTimestamp);
          uids = new Map(now.map(([key, { uid }]) => [key, uid]));
          expect(Object.fromEntries(uids)).toMatchObject(Object.fromEntries(kept));
        }

        record(FIRST_COMMIT, (await service.sync(FIRST_COMMIT, false)).objects);
        for (const { edits, service: reaction } of history) {
          const commit = nextCommit(log, edits);
          const synced = reaction === 'misses it' ? undefined : await service.sync(commit, reaction === 'restarts');
          record(commit, synced?.objects);
        }
        const last = nextCommit(log, [{ do: 'mend' }]);
        const { objects, picture } = await service.settle(last);
        record(last, objects);
        expect([...uids.keys()]).toEqual(wantedBy(last, prefix));
        expect(picture).toEqual((await (await serve(cluster, fresh)).settle(last)).picture);
      }),
    );
    // Shrinking takes minutes against a real server, so it is for runs by hand.
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: !process.env.CONVERGENCE_SHRINK });
  },
);

/** One checkout that people commit to and apply. */
async function checkoutOf(prefix, inGit) {
  const copy = await createWorkingCopy();
  onTestFinished(copy.remove);
  const log = [];
  async function apply(options = {}) {
    const snapshot = await openSource({ source: copy.dir, network: bench.network });
    const settings = { renderer: bench.renderer, wait: false, timeoutMs: 0, ...options };
    return bench.withCluster((cluster) => applySnapshot(snapshot, { cluster, ...settings }));
  }
  async function commit(wanted) {
    log.push({ wanted, oid: await copy.commit('Change', dataFilesOf(wanted, prefix)) });
    await apply();
  }
  const earlier = (commits) => log.at(-1 - commits) ?? log[0];
  const wanted = () => log.at(-1).wanted;

  const steps = {
    define: ({ holder, definition }) => commit({ ...wanted(), [holder]: definition }),
    remove: ({ holders }) => commit({ ...wanted(), ...Object.fromEntries(holders.map((each) => [each, undefined])) }),
    revert: ({ commits }) => commit(earlier(commits).wanted),
    'confirm the mass removal': () => apply({ confirmPrune: true }),
    'let the grace period end': () => bench.endGrace(prefix).then(() => apply()),
    'run prune': () =>
      bench.withCluster(async (cluster) => {
        for (const { id, awaitingConfirmation, removal, removed, applied } of await listRecords(cluster.client, prefix))
          if (removal && !awaitingConfirmation && (removed || applied))
            await pruneNow(cluster, await listWaiting(cluster, prefix, id));
      }),
    async 'apply an old checkout'({ commits }) {
      if (log.length === 1) return;
      await copy.git('checkout', '--quiet', earlier(commits).oid);
      await expect(apply()).rejects.toThrow('not in the history');
      await copy.git('checkout', '--quiet', 'main');
    },
  };
  await commit(Object.fromEntries(inGit.map((holder) => [holder, { directory: 'own', version: 1 }])));
  return { steps, wanted };
}

test(
  'no claim, Secret value or finalized resource is lost without a confirmation or its grace period',
  { timeout: RUNS * 240_000 },
  async () => {
    await bench.sandbox.kubectl(['apply', '-f', '-'], { input: JSON.stringify(DATABASES) });
    await bench.sandbox.kubectl(['wait', '--for=condition=Established', `crd/${DATABASES.metadata.name}`]);
    let runs = 0;
    const destroyed = [];
    const property = fc.asyncProperty(dataHistories, async ({ inGit, byHand, steps }) => {
      const prefix = `data${++runs}`;
      const data = new LastingData(bench.sandbox, prefix);
      for (const holder of byHand) await data.makeByHand(holder);
      await data.use();
      const checkout = await checkoutOf(prefix, inGit);
      expect(await data.takeLosses()).toEqual([]);

      for (const step of steps) {
        await data.use();
        await (step.do === 'make by hand' ? data.makeByHand(step.holder) : checkout.steps[step.do](step));
        const lost = await data.takeLosses();
        const endsTheWait = step.do === 'run prune' || step.do === 'let the grace period end';
        const isAsked = ({ holder, entry }) => {
          const definition = checkout.wanted()[holder];
          return definition ? definition.mark === 'adopt' && entry?.[1] === btoa('made-by-hand') : endsTheWait;
        };
        expect(lost.filter((datum) => !isAsked(datum))).toEqual([]);
        destroyed.push(...lost.map(({ holder }) => holder));
      }
    });
    const runsOf = { seed: SEED, numRuns: RUNS, examples: [[EVERY_SLIP]] };
    await fc.assert(property, { ...runsOf, endOnFailure: !process.env.CONVERGENCE_SHRINK });
    // It can see a loss, and what is asked for does go.
    expect(destroyed).toEqual(expect.arrayContaining([...HOLDERS]));
  },
);
