export { readDirectory } from './directory.ts';
export { ignoredIn, originOf, resolveInCheckout } from './local-checkout.ts';
export { isObjectId } from './object-id.ts';
export { isNamedBy, isOfHost, isRemoteUrl, parseRemoteUrl, repositoryNameOf } from './remote-url.ts';
export { identifyDirectory, openRepository } from './open.ts';
export { lastTrusted, whyOlder } from './signatures/history.ts';
export { readStaged } from './staged.ts';
export { hasTrailer } from './trailer.ts';
export type {
  Author,
  Commit,
  Committer,
  Head,
  MergeResult,
  Repository,
  RepositoryOptions,
  SourceIdentity,
} from './types.ts';
