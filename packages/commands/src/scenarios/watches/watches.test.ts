import { WatchHost } from '@tenantry/kinds';
import { localStages, previewChange, Reconciler } from '@tenantry/pipeline';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ADDONS } from '../../addons.ts';
import { GATES } from '../../gates.ts';
import { unitOf, useBench } from '../../testing/bench.ts';

const bench = useBench();
const ID = 'watch/ConfigMap';
const MAPS = '/api/v1/namespaces/default/configmaps';
const ROLE = { 'roles/r/tasks/main.yml': '- debug: {msg: hi}\n' };

function entry(finalizer, more = '') {
  return {
    'watches.yaml': `- {version: v1, kind: ConfigMap, role: r, finalizer: {name: ${finalizer}, role: r}${more}}\n`,
  };
}
const carrier = (name, finalizers) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'default', finalizers },
});

/** Holds what the pipeline has asked for, in place of live controllers. */
function recordingControllers() {
  const running = new Map();
  return {
    running,
    unitStatus: { state: 'Ready', message: '' },
    ids: () => [...running.keys()],
    run: (unit, _tree, finalizeIn) => Promise.resolve(void running.set(unit.id, { digest: unit.digest, finalizeIn })),
    pause: (id) => running.has(id) && (running.get(id).only ??= []),
    finalizeOnly: (id, uids) => running.has(id) && (running.get(id).only = uids),
    isBusy: () => false,
    unitStatusOf() {
      return this.unitStatus;
    },
    stop: (id) => running.delete(id),
  };
}

test('a renamed or removed finalizer is warned of and explained, and the command in the message works', async () => {
  const repo = await bench.repository('stranded', { ...ROLE, ...entry('a.example/old') });
  expect(unitOf(await repo.apply(), ID)).toMatchObject({ state: 'Ready', message: expect.stringContaining('service') });
  await bench.sandbox.request('POST', MAPS, carrier('held', ['other.example/x', 'a.example/old']));
  const base = await repo.snapshot();
  const warnings = ({ diagnostics }) =>
    diagnostics.filter(({ code }) => code === 'finalizer-abandoned').map(({ message }) => message);
  expect(warnings(await repo.diff())).toEqual([]);

  let message;
  for (const change of [entry('a.example/new'), { 'watches.yaml': null }]) {
    await repo.write(change);
    const carries = 'ConfigMap default/held still carries the finalizer a.example/old';
    expect(warnings(await repo.diff())).toEqual([expect.stringContaining(carries)]);
    const merge = { head: 'head', snapshot: await repo.snapshot(), conflicts: [], changedPaths: [] };
    const offline = await previewChange({ gates: GATES, addons: ADDONS, base, merge, renderer: bench.renderer });
    expect(warnings(offline)).toEqual([expect.stringContaining('may still carry the finalizer a.example/old')]);
    const unit = unitOf(await repo.apply(), ID);
    expect(unit).toMatchObject({ state: 'Retiring', message: expect.stringContaining(carries) });
    ({ message } = unit);
  }

  const [, ...args] = message.slice(message.indexOf('kubectl ')).replaceAll("'", '').split(' ');
  await bench.sandbox.kubectl(args);
  expect((await bench.sandbox.get(`${MAPS}/held`)).metadata.finalizers).toEqual(['other.example/x']);
  await repo.apply();
  expect((await repo.status()).units).toEqual([]);
});

test('a controller outlasts errors and restarts, and a removed one finalizes only what the commit deletes', async () => {
  const repo = await bench.repository('hosted', {
    ...ROLE,
    ...entry('b.example/f'),
    'maps/a.yaml': carrier('leaving', ['b.example/f']),
  });
  const snapshots = new Map();
  await bench.withCluster(async (cluster) => {
    let controllers, reconciler;
    async function restart() {
      controllers = recordingControllers();
      const { renderer } = bench;
      const hosts = [new WatchHost(controllers, (revision) => Promise.resolve(snapshots.get(revision)))];
      reconciler = await Reconciler.open({
        gates: GATES,
        addons: ADDONS,
        instance: 'hosted',
        cluster,
        renderer,
        stages: localStages(cluster, renderer, ADDONS),
        hosts,
      });
    }
    async function sync(changes = {}) {
      await repo.write(changes);
      const snapshot = await repo.snapshot();
      snapshots.set(snapshot.catalog.revision, snapshot);
      await reconciler.reload();
      return (await reconciler.sync(snapshot, { verify: true })).result.units.find(({ id }) => id === ID);
    }

    await restart();
    expect(await sync()).toMatchObject({ state: 'Ready', message: '' });
    const good = { ...controllers.running.get(ID) };
    controllers.unitStatus = { state: 'Ready', message: '1 object is failing' };
    await sync();
    const writes = (await bench.sandbox.writes()).length;
    expect(unitOf(await repo.apply(), ID).message).toBe('1 object is failing');
    await sync();
    expect(await bench.sandbox.writes()).toHaveLength(writes);

    // What depends on the watch may hold the repair of its objects.
    controllers.unitStatus = { state: 'Failed', message: 'every object is failing', retrying: true };
    const repair = carrier('repair');
    repair.metadata.annotations = { 'tenantry.dev/depends-on': ID };
    expect((await sync({ 'repair/a.yaml': repair })).state).toBe('Failed');
    expect(await bench.sandbox.get(`${MAPS}/repair`)).toBeDefined();

    for (const broken of [entry('b.example/f', ', manageStatus: 3'), { 'watches.yaml': '- [' }]) {
      expect((await sync(broken)).state).toBe('Blocked');
      expect(controllers.running.get(ID)).toEqual(good);
      await restart();
      await sync();
      expect(controllers.running.get(ID)).toEqual(good);
    }
    expect((await sync(entry('b.example/f', ', manageStatus: false'))).state).toBe('Ready');
    expect(controllers.running.get(ID).digest).not.toBe(good.digest);

    await bench.sandbox.request('POST', MAPS, carrier('staying', ['b.example/f']));
    const { uid } = (await bench.sandbox.get(`${MAPS}/leaving`)).metadata;
    await restart();
    expect((await sync({ 'watches.yaml': null, 'maps/a.yaml': null })).message).toMatch(
      /^kept until .*leaving.*staying still carries/,
    );
    expect(controllers.running.get(ID).only).toEqual([uid]);
    for (const name of ['leaving', 'staying'])
      await bench.sandbox.request('PATCH', `${MAPS}/${name}`, { metadata: { finalizers: null } });
    expect(await sync()).toBeUndefined();
    expect(controllers.ids()).toEqual([]);
  });
});

test('a finalizer that the environment names is in no message', async () => {
  vi.stubEnv('CLEANER', 'hush-hush');
  onTestFinished(() => vi.unstubAllEnvs());
  const name = 'c.example/hush-hush';
  const repo = await bench.repository('hidden', {
    ...ROLE,
    ...entry('c.example/$CLEANER'),
    'maps/a.yaml': carrier('going', [name]),
  });
  await repo.apply();
  await bench.sandbox.request('POST', MAPS, carrier('left', [name]));
  await repo.write({ 'watches.yaml': null, 'maps/a.yaml': null });
  const { diagnostics } = await repo.diff();
  const { units } = await repo.apply();
  const messages = [...diagnostics, ...units].map(({ message }) => message).join('\n');
  expect(messages).toMatch(/left still carries[^]*waiting for the finalizer \*\*\*[^]*kubectl edit configmap left/);
  expect(messages).not.toContain('hush-hush');
});

test('a watch finalizes in a namespace that it left while objects there need it, and a renamed one strands nothing', async () => {
  const watching = (more) => entry('d.example/f', `, ${more}`);
  const repo = await bench.repository('narrowed', {
    ...ROLE,
    ...watching('namespaces: [default, kube-public, kube-system]'),
  });
  const foreign = carrier('foreign', ['d.example/f']);
  foreign.metadata.namespace = 'kube-node-lease';
  await bench.sandbox.request('POST', MAPS.replace('default', 'kube-node-lease'), foreign);
  await bench.sandbox.request('POST', MAPS, carrier('outside', ['d.example/f']));
  await bench.withCluster(async (cluster) => {
    const { renderer } = bench;
    const controllers = recordingControllers();
    const reconciler = await Reconciler.open({
      gates: GATES,
      addons: ADDONS,
      instance: 'narrowed',
      cluster,
      renderer,
      stages: localStages(cluster, renderer, ADDONS),
      hosts: [new WatchHost(controllers, () => Promise.resolve(undefined))],
    });
    async function sync(changes = {}) {
      await repo.write(changes);
      await reconciler.reload();
      const { result } = await reconciler.sync(await repo.snapshot(), { verify: true });
      return result.units.map(({ id, state }) => [id, state, controllers.running.get(id)?.finalizeIn]);
    }

    await sync();
    expect(await sync(watching('namespaces: [kube-public]'))).toEqual([[ID, 'Ready', ['default', 'kube-public']]]);
    await bench.sandbox.request('PATCH', `${MAPS}/outside`, { metadata: { finalizers: null } });
    expect(await sync()).toEqual([[ID, 'Ready', ['kube-public']]]);

    await sync(watching('namespaces: [default]'));
    await bench.sandbox.request('PATCH', `${MAPS}/outside`, { metadata: { finalizers: ['d.example/f'] } });
    await repo.write(watching('namespaces: [default], name: tidy'));
    expect((await repo.diff()).diagnostics).toEqual([]);
    await sync();
    expect(await sync()).toEqual([[`${ID}/tidy`, 'Ready', ['default']]]);
  });
});
