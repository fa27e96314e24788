export { readDirectory } from './directory.ts';
export { ignoredIn, originOf, resolveInCheckout } from './local-checkout.ts';
export { isObjectId } from './object-id.ts';
export { isNamedBy, isOfHost, isRemoteUrl, parseRemoteUrl } from './remote-url.ts';
export { identifyDirectory, openRepository } from './open.ts';
export { readStaged } from './staged.ts';
export { hasTrailer } from './trailer.ts';
export type { Author, Commit, Committer, MergeResult, Repository, RepositoryOptions, SourceIdentity } from './types.ts';
export { whyOlder } from './signatures/older.ts';
