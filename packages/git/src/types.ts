import type { Tree } from '@tenantry/model';
import type { Network } from '@tenantry/net';

export interface RepositoryOptions {
  readonly url: string;
  /** Holds the bare clone. It is a cache, for one process at a time. */
  readonly directory: string;
  readonly network: Network;
  /** For HTTP(S). A function is asked before each request, so it can renew a short-lived token. */
  readonly token?: string | (() => Promise<string>);
  readonly username?: string;
  /** The environment of the system git. By default, this process's. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** How long the remote may stay silent. By default, a minute. */
  readonly stallTimeoutMs?: number;
}

export interface Commit {
  readonly oid: string;
  readonly message: string;
  readonly parents: readonly string[];
}

export interface HistoryOptions {
  /** Ids that the clone does not hold are ignored. */
  readonly stopAt?: readonly string[];
  readonly limit: number;
}

export interface Author {
  readonly name: string;
  readonly email: string;
}

export interface Publication {
  readonly branch: string;
  readonly files: ReadonlyMap<string, string>;
  /** Which of the branch's other files may be deleted. By default, all. */
  readonly owns?: (path: string) => boolean;
  readonly message: (changedPaths: string[]) => string;
  readonly author: Author;
}

/** Calls may overlap. */
export interface Repository {
  defaultBranch(): Promise<string>;
  /** Asks the remote for this one branch and downloads nothing. */
  remoteTip(branch: string): Promise<string | undefined>;
  /** Takes a branch, a tag, a full ref or a commit id, and gives the commit id. A branch wins over a tag. */
  fetch(ref: string): Promise<string>;
  /** Fetches the commit if the clone lacks it. */
  tree(commit: string): Promise<Tree>;
  /** As `git rev-list COMMIT --not STOP_AT`: newest first. */
  history(commit: string, options: HistoryOptions): Promise<Commit[]>;
  /** Makes the branch hold these files. Gives the new commit, or undefined when it already held them. */
  publish(publication: Publication): Promise<string | undefined>;
  /** Ends the requests under way and waits until the directory is at rest. */
  close(): Promise<void>;
}
