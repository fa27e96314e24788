import type { Repository, RepositoryOptions } from './types.ts';

/** Does not contact the remote. isomorphic-git is loaded here, so that reading a plain directory starts fast. */
export async function openRepository(options: RepositoryOptions): Promise<Repository> {
  const { createRepository } = await import('./repository.ts');
  return createRepository(options);
}
