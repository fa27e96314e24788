import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { openRepository, type Repository, type RepositoryOptions } from '@tenantry/git';
import { digestOf, messageOf, UsageError, valueAt } from '@tenantry/model';
import { lock } from 'proper-lockfile';
import type { ServiceContext } from './context.ts';

export interface CloneOptions extends Pick<RepositoryOptions, 'committer' | 'verify' | 'forTeam'> {
  purpose: 'source' | 'status' | 'revert';
  url: string;
  token: RepositoryOptions['token'];
}

/** A clone that no other process uses, even with the same data directory. The next start finds it again. */
export async function openClone(context: ServiceContext, { purpose, ...options }: CloneOptions): Promise<Repository> {
  const directory = await claimDirectory(context, `${purpose}-${digestOf(options.url).slice(0, 12)}`);
  const repository = await openRepository({ ...options, directory, network: context.network });
  context.onStop(() => repository.close());
  return repository;
}

export async function claimDirectory({ dataDir, log, onStop }: ServiceContext, name: string): Promise<string> {
  for (let slot = 1; ; slot++) {
    const directory = join(dataDir, `${name}-${slot}`);
    try {
      await mkdir(dataDir, { recursive: true, mode: 0o700 });
      const unlock = await lock(directory, {
        realpath: false,
        stale: 60_000,
        onCompromised: () => log.warn({ directory }, 'lost the lock on a clone'),
      });
      // The lock is gone if the data directory was emptied.
      onStop(() => unlock().catch(() => undefined));
      return directory;
    } catch (error) {
      if (valueAt(error, 'code') === 'ELOCKED') continue;
      throw new UsageError(`cannot write to ${dataDir} (${messageOf(error)}); choose another with --data-dir`);
    }
  }
}
