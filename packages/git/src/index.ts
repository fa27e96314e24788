export { readDirectory } from './directory.ts';
export { originOf, resolveInCheckout } from './local-checkout.ts';
export { isRemoteUrl, parseRemoteUrl } from './remote-url.ts';
export { openRepository } from './open.ts';
export { readStaged } from './staged.ts';
export { hasTrailer } from './trailer.ts';
export type { Commit, MergeResult, Repository, RepositoryOptions } from './types.ts';
