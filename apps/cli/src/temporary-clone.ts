import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openRepository, type Repository, type RepositoryOptions } from '@tenantry/git';
import type { Scope } from './scope.ts';

/** It is removed with the scope, and leaves the service's own clones alone. */
export async function openTemporaryClone(
  scope: Scope,
  options: Omit<RepositoryOptions, 'directory'>,
): Promise<Repository> {
  const directory = await mkdtemp(join(tmpdir(), 'tenantry-clone-'));
  scope.use({ close: () => rm(directory, { recursive: true, force: true }) });
  return scope.use(await openRepository({ ...options, directory }));
}
