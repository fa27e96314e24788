import type { SourceLocation } from './diagnostic.ts';
import type { JsonObject } from './json.ts';

export const HIGHEST_VERBOSITY = 7;
export const DEFAULT_RECONCILE_PERIOD_MS = 10 * 3_600_000;

/** What Ansible is asked to run. Paths are from the repository's root. */
export type AnsibleEntry =
  | { type: 'playbook'; path: string }
  /** A playbook written inside a definition, as a list of plays. It runs as if it lay in `directory`. */
  | { type: 'inline'; text: string; directory: string; source: SourceLocation }
  | { type: 'collection-playbook'; name: string }
  /** A role's path, or the name of one in a collection. It runs on localhost. */
  | { type: 'role'; role: { path: string } | { name: string } };

/** Which of the installed Ansibles: one that templates as the Operator SDK's does, or one since ansible-core 2.19. */
export type AnsibleRelease = 'sdk' | 'current';

/** A collection or a Python package that content uses, and the repository does not hold. */
export interface AnsibleNeed {
  type: 'collection' | 'library';
  name: string;
  at: SourceLocation;
  /** The versions that the requirements file asks for, if it lists the collection. */
  required?: string;
}

/** Something to run, with the files of the repository that it can reach. */
export interface AnsibleContent {
  entry: AnsibleEntry;
  /** Each file's path as Ansible sees it, to its path in the tree with symlinks followed. */
  files: ReadonlyMap<string, string>;
  /** Directories to search for roles, from the repository's root. */
  rolesPaths: readonly string[];
  /** The path of a `requirements.yml` among `files`. */
  requirements?: string;
  /** With none, the first on PATH. */
  release?: AnsibleRelease;
  /** Known along with `release`. */
  needs?: readonly AnsibleNeed[];
  /** Covers the entry and the files that it is known to use, and not their neighbours. */
  digest: string;
}

/** One key of a Secret, or with no key all of it. */
export interface SecretRef {
  namespace: string;
  name: string;
  key?: string;
}

export interface ServiceAccountRef {
  namespace: string;
  name: string;
}

export interface PlaySpec {
  vars: JsonObject;
  /** A whole Secret gives a variable for each key. One key holds a YAML map of variables. */
  varsFrom: readonly SecretRef[];
  /** With none, a local `localhost`. A path is among the content's files. `namespaces` is the cluster's own. */
  inventory?: { text: string } | { path: string } | { secret: SecretRef } | { namespaces: readonly string[] };
  sshKey?: SecretRef;
  knownHosts?: string;
  vaultPassword?: SecretRef;
  serviceAccount?: ServiceAccountRef;
  ansible?: AnsibleRelease;
  /** A cron expression, in UTC. */
  schedule?: string;
  timeoutMs: number;
  retries: number;
}

export interface WatchedKind {
  group: string;
  version: string;
  kind: string;
}

/** One entry of a `watches.yaml`, with its defaults filled in. */
export interface WatchSpec extends WatchedKind {
  /** Tells apart the entries of one kind. */
  name?: string;
  /** Sorted. All of them, if absent. */
  namespaces?: readonly string[];
  /** Further arguments of ansible-playbook. Paths start at the repository's root. */
  ansibleArgs?: readonly string[];
  vars: JsonObject;
  reconcilePeriodMs: number;
  maxRunnerArtifacts: number;
  manageStatus: boolean;
  watchDependentResources: boolean;
  watchClusterScopedResources: boolean;
  watchAnnotationsChanges: boolean;
  snakeCaseParameters: boolean;
  markUnsafe: boolean;
  /** In the API's `labelSelector` syntax. Empty selects everything. */
  selector: string;
  blacklist: readonly WatchedKind[];
  finalizer?: { name: string; vars: JsonObject };
  /** These three stand for what an operator's image would have. */
  env?: Readonly<Record<string, string>>;
  /** Paths among the content's files, to be found in HOME under their last name. */
  home?: readonly string[];
  /** As written. The content has the release that it runs on. */
  ansible?: AnsibleRelease;
  /** True if absent. */
  injectOwnerRef?: boolean;
  serviceAccount?: ServiceAccountRef;
}

/** How a run of Ansible ended. It holds no secret value and nothing of a `no_log` task. */
export interface RunSummary {
  succeeded: boolean;
  counts: { ok: number; changed: number; skipped: number; failed: number; unreachable: number };
  failures: { task: string; host: string; message: string; source?: SourceLocation }[];
  /** Why it ended with no failing task to blame, such as a syntax error or the time-out. */
  error?: string;
}
