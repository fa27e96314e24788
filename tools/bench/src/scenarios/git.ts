import assert from 'node:assert';
import { randomBytes } from 'node:crypto';
import { eventually, startCluster } from '@tenantry/sandbox';
import type { Bench } from '../bench.ts';
import { Service } from '../contenders/service.ts';
import type { Change } from '../import-commits.ts';
import { quiet } from '../machine/usage.ts';
import { Repository } from '../repository.ts';
import { filesOf, TENANT } from '../units.ts';
import { tenantAt, tenantFile } from '../workload.ts';

const TENANTS = 10;
const RUNS = 3;
const MB = 1_000_000;
/** So few that the service, which looks at the last 100, passes over all of them. */
const LARGE_COMMITS = 100;

/** The first sync of one small tip, behind which lies nothing, a large history or a long one. */
export async function history(bench: Bench): Promise<void> {
  const { results, options } = bench;
  const { historyMb, historyCommits } = options;
  const pasts = {
    'a large': rewrites(LARGE_COMMITS, () => randomBytes((historyMb * MB) / LARGE_COMMITS)),
    'a long': rewrites(historyCommits, String),
  } as const;
  const repositories = new Map<keyof typeof pasts | 'no', Repository>();
  for (const name of ['no', 'a large', 'a long'] as const) {
    const repository = await withTenants(bench);
    if (name !== 'no') await repository.grow(pasts[name]);
    repositories.set(name, repository);
  }
  results.add('MB of history', TENANTS, historyMb);
  results.add('commits of history', TENANTS, historyCommits);

  for (let run = 0; run < (options.runs ?? RUNS); run++) {
    for (const [name, repository] of repositories) {
      await serving(bench, repository, async (service, startMs) => {
        // History is also read after the sync, for the commits' statuses.
        await quiet();
        results.add(`first sync with ${name} history`, TENANTS, startMs);
        results.add(`peak with ${name} history`, TENANTS, service.peakMiB);
      });
    }
  }
  for (const repository of repositories.values()) await repository.remove();
}

export async function largeFile(bench: Bench): Promise<void> {
  const { results, options } = bench;
  const bytes = options.fileMb * MB;
  const repository = await withTenants(bench);
  const large = [
    await repository.propose({ 'random.bin': randomBytes(bytes) }),
    await repository.propose({ 'zeros.bin': Buffer.alloc(bytes) }),
    await repository.propose({ 'deleted.bin': randomBytes(bytes) }, { 'deleted.bin': null }),
  ];
  const small = await repository.propose(tenantFile(tenantAt(TENANTS)));

  await serving(bench, repository, async (service) => {
    for (const { number } of large) {
      await eventually(async () =>
        assert.match((await repository.comments(number)).join(), /limit for a pull request/),
      );
    }
    await service.logged({ msg: 'previewed', head: small.head });
    const revision = await repository.push(tenantFile(tenantAt(TENANTS + 1)));
    await service.webhook();
    await service.logged({ msg: 'synced', revision });
    await quiet();
    results.add('MB of the large file', TENANTS, options.fileMb);
    results.add('peak with a large file', TENANTS, service.peakMiB);
  }).finally(() => repository.remove());
}

/** Commits that each replace one file. The last deletes it. */
function* rewrites(count: number, content: (index: number) => string | Buffer): Generator<Change> {
  for (let index = 0; index < count; index++) yield { past: content(index) };
  yield { past: null };
}

async function withTenants(bench: Bench): Promise<Repository> {
  const repository = await Repository.create(bench);
  await repository.push(filesOf(TENANT, TENANTS));
  return repository;
}

/** A new service on a new cluster. `startMs` is from its start to the end of its first sync. */
async function serving(
  bench: Bench,
  repository: Repository,
  work: (service: Service, startMs: number) => Promise<void>,
): Promise<void> {
  const cluster = await startCluster();
  try {
    await quiet();
    const start = performance.now();
    const service = await Service.start(bench, { repository: repository.url, kubeconfig: cluster.productKubeconfig });
    await work(service, performance.now() - start).finally(() => service.stop());
  } finally {
    await cluster.stop();
  }
}
