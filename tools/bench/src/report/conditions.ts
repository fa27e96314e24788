import { availableParallelism, cpus, machine, release, totalmem, type } from 'node:os';
import { run } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import type { Bench } from '../bench.ts';

/** The hardware and versions. */
export async function conditionsOf({ workload, helmfile }: Bench): Promise<Record<string, string>> {
  const programs = {
    Kubernetes: [toolPath('kube-apiserver'), '--version'],
    etcd: [toolPath('etcd'), '--version'],
    Helm: [toolPath('helm'), 'version', '--short'],
    ...(helmfile !== undefined && { helmfile: [helmfile, '--version'] }),
    Redis: [toolPath('redis-server'), '--version'],
    Gitea: [toolPath('gitea'), '--version'],
    git: ['git', '--version'],
  };
  const versions = Object.entries(programs).map(async ([name, [program = '', ...args]]) => {
    return `${name} ${/\d+\.\d+\.\d+/.exec(await run(program, args))?.[0] ?? 'unknown'}`;
  });
  const commit = await run('git', ['describe', '--always', '--dirty']).catch(() => 'unknown');
  const memory = `${(totalmem() / 2 ** 30).toFixed(0)} GiB`;
  return {
    Hardware: `${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown processor'}, ${memory}, ${type()} ${release()} ${machine()}`,
    Versions: [`Tenantry ${commit.trim()}`, `Node ${process.versions.node}`, ...(await Promise.all(versions))].join(
      ', ',
    ),
    Chart: `${workload.chartName}${workload.isBuiltIn ? ' (built in)' : ''}`,
  };
}
