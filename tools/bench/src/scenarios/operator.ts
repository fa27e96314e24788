import assert from 'node:assert';
import { mkdir, mkdtemp, realpath, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, run, type SandboxCluster, startCluster } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import pLimit from 'p-limit';
import type { Bench } from '../bench.ts';
import { objectsOfTenants } from '../cluster/objects.ts';
import { type Contents, contentsOf, differences } from '../cluster/same-objects.ts';
import { Service } from '../contenders/service.ts';
import { proportionalMiB } from '../machine/processes.ts';
import { contenderMiB, quiet } from '../machine/usage.ts';
import { OBJECTS_OF_A_SHOP, SHOP_DEFINITION, shopRole, SHOPS } from '../operator-role.ts';
import { phase } from '../phase.ts';
import { Repository } from '../repository.ts';
import { tenantsOf } from '../workload.ts';

const CONCURRENCY = 2;
const POLL_MS = 100;
const MEMORY_SAMPLE_MS = 1000;
const PATIENCE_MS = 600_000;
const SPEC = { image: 'registry.example/shop:1' };

/** Gets ready, and hands the work that is on the clock to `measure`. */
type Contender = (
  bench: Bench,
  cluster: SandboxCluster,
  measure: (work: () => Promise<void>) => Promise<void>,
) => Promise<void>;

export async function operator(bench: Bench): Promise<void> {
  const { results, options } = bench;
  for (let count = 0; count < (options.runs ?? 1); count++) {
    const theirs = await reconcile(bench, 'ansible-playbook', barePlaybook);
    const ours = await reconcile(bench, 'Tenantry', service);
    const found = differences(theirs.contents, ours.contents);
    assert(found.length === 0, `the objects are not as ansible-playbook left them: ${found.slice(0, 5).join('; ')}`);
    assert.equal(ours.contents.size, options.objects * OBJECTS_OF_A_SHOP.length);
    results.sameObjects.push({ contender: 'the operator', size: options.objects, objects: ours.contents.size });
    for (const { name, milliseconds, peakMiB } of [theirs, ours]) {
      results.add(`operator: ${name}`, options.objects, milliseconds);
      results.add(`operator: ${name}, peak`, options.objects, peakMiB);
    }
  }
}

async function reconcile<Name extends string>(
  bench: Bench,
  name: Name,
  contender: Contender,
): Promise<{ name: Name; milliseconds: number; peakMiB: number; contents: Contents }> {
  const cluster = await startCluster();
  let [milliseconds, peakMiB] = [NaN, 0];
  const sample = (): void => void (peakMiB = Math.max(peakMiB, contenderMiB(proportionalMiB).all));
  try {
    await cluster.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', SHOP_DEFINITION);
    await eventually(async () => assert(await cluster.get(SHOPS)));
    await contender(bench, cluster, async (work) => {
      await quiet();
      const sampler = setInterval(sample, MEMORY_SAMPLE_MS);
      const setting = { results: bench.results, cluster, size: bench.options.objects };
      milliseconds = await phase(setting, `operator: ${name}`, work).finally(() => clearInterval(sampler));
    });
    // Only an operator's proxy adds owners.
    const made = (await objectsOfTenants(cluster))
      .filter(({ kind }) => OBJECTS_OF_A_SHOP.some((object) => object.kind === kind))
      .map((object) => ({ ...object, metadata: { ...object.metadata, ownerReferences: [] } }));
    return { name, milliseconds, peakMiB, contents: contentsOf(made) };
  } finally {
    await cluster.stop();
  }
}

const barePlaybook: Contender = async ({ scratch, options }, cluster, measure) => {
  const home = await mkdtemp(join(scratch, 'playbook-'));
  const program = await realpath(toolPath('ansible-playbook-sdk'));
  const python = join(dirname(program), 'python3');
  const files = {
    ...shopRole(),
    'site.yml': '- { hosts: localhost, gather_facts: false, roles: [shop] }',
    inventory: `localhost ansible_connection=local ansible_pipelining=true ansible_python_interpreter=${python}`,
  };
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(home, path)), { recursive: true });
    await writeFile(join(home, path), text);
  }
  const inHome = { HOME: home, TMPDIR: home, ANSIBLE_REMOTE_TEMP: home };
  const env = { PATH: process.env.PATH, KUBECONFIG: cluster.productKubeconfig, ...inHome };
  await measure(async () => {
    await pLimit(CONCURRENCY).map(tenantsOf(options.objects), ({ name }) => {
      const vars = JSON.stringify({ ansible_operator_meta: { name, namespace: 'default' }, ...SPEC });
      return run(program, ['--inventory', 'inventory', '--extra-vars', vars, 'site.yml'], { cwd: home, env });
    });
  });
};

const service: Contender = async (bench, cluster, measure) => {
  const repository = await Repository.create(bench);
  await repository.push({
    ...shopRole(),
    'watches.yaml': '- { group: example.org, version: v1, kind: Shop, role: shop }',
  });
  const flags = ['--ansible-concurrency', String(CONCURRENCY)];
  const running = await Service.start(bench, {
    repository: repository.url,
    kubeconfig: cluster.productKubeconfig,
    flags,
  });
  const shops = tenantsOf(bench.options.objects);
  await measure(async () => {
    for (const { name } of shops) {
      await cluster.request('POST', SHOPS, {
        apiVersion: 'example.org/v1',
        kind: 'Shop',
        metadata: { name },
        spec: SPEC,
      });
    }
    const deadline = performance.now() + PATIENCE_MS;
    while ((await countReconciled(cluster)) < shops.length) {
      assert(performance.now() < deadline, 'some objects were never reconciled');
      await sleep(POLL_MS);
    }
  }).finally(() => Promise.all([running.stop(), repository.remove()]));
};

async function countReconciled(cluster: SandboxCluster): Promise<number> {
  const { items } = (await cluster.get(SHOPS)) as { items: { status?: { conditions?: Record<string, string>[] } }[] };
  const conditions = items.flatMap(({ status }) => status?.conditions ?? []).filter(({ status }) => status === 'True');
  const failure = conditions.find(({ type }) => type === 'Failure');
  assert(!failure, `a run failed: ${failure?.message ?? ''}`);
  return conditions.filter(({ type }) => type === 'Successful').length;
}
