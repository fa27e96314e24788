import { startCluster, type SandboxCluster } from './cluster/cluster.ts';
import { startGitea, type SandboxGitea } from './gitea/gitea.ts';
import { startRedis, type SandboxRedis } from './redis.ts';

export interface Sandbox {
  readonly cluster: SandboxCluster;
  readonly redis: SandboxRedis;
  readonly gitea: SandboxGitea;
  stop(): Promise<void>;
}

/** Starts every server. If one fails to start, the others are stopped. */
export async function startSandbox(): Promise<Sandbox> {
  const starting = [startCluster(), startRedis(), startGitea()] as const;
  const stop = async (): Promise<void> => {
    const results = await Promise.allSettled(starting);
    await Promise.all(results.filter((result) => result.status === 'fulfilled').map(({ value }) => value.stop()));
  };
  try {
    const [cluster, redis, gitea] = await Promise.all(starting);
    return { cluster, redis, gitea, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
