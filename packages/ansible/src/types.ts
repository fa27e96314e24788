import type {
  AnsibleEntry,
  AnsibleRelease,
  Environment,
  JsonObject,
  RunSummary,
  SourceLocation,
} from '@tenantry/model';

export interface PackedFile {
  /** From the repository's root. */
  path: string;
  base64: string;
  executable: boolean;
}

/** Content with its files read, as plain JSON, so that it can travel in a job. */
export interface PackedContent {
  entry: AnsibleEntry;
  files: PackedFile[];
  rolesPaths: string[];
  requirements?: string;
  /** With none, the first Ansible on PATH. */
  release?: AnsibleRelease;
  digest: string;
}

export interface AnsibleOptions {
  /** Only an allow-list of it reaches Ansible. */
  env: Environment;
  /** How many runs and checks go on at once. The default is the number of CPUs. */
  concurrency?: number;
  /** Closed to Ansible. Installed requirements are kept in it; without it, they last until `close`. */
  dataDir?: string;
  /** What `--kubeconfig` names, which is closed to Ansible too. */
  kubeconfig?: string;
  /** Masked in every run: a play can come upon them in the cluster. */
  secrets?: readonly string[];
  /** Proxy and CA variables. */
  childEnv?: Readonly<Record<string, string>>;
}

export interface RunRequest {
  content: PackedContent;
  /** Strings may hold Jinja, except those written as `{"__ansible_unsafe": "text"}`. */
  vars: JsonObject;
  /** No string in these is ever templated. A key that is also in `vars` has its value from `vars`. */
  unsafeVars?: JsonObject;
  /** With none, a local `localhost`. A path is among the content's files. */
  inventory?: { text: string } | { path: string };
  /** Of that `localhost`. Never templated. */
  localhostVars?: JsonObject;
  sshKey?: string;
  knownHosts?: string;
  vaultPassword?: string;
  /** The text of a kubeconfig. With none, the run has an empty one. */
  kubeconfig?: string;
  /** Values to redact. The SSH key, the vault password, vaults' values and the kubeconfig's credentials always are. */
  secrets: readonly string[];
  /** Counts from the end of the wait for a free slot. */
  timeoutMs: number;
  /** Further arguments of ansible-playbook. */
  args?: readonly string[];
  /** From 3 on, each task's result is in the log too. */
  verbosity?: number;
  env?: Readonly<Record<string, string>>;
  /** Paths among the content's files, each linked into HOME under its last name. */
  home?: readonly string[];
  /** Facts are gathered only if asked for. More runs will follow, so it is forked from a warm interpreter. */
  isWatch?: boolean;
}

export interface RunOptions {
  /** Kills the run, and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Readable, redacted progress: one line for each task on each host. */
  onLine?: (line: string) => void;
}

/** What one `osdk_metric` task asks for. With no value, it only creates the metric. */
export interface MetricChange {
  name: string;
  help: string;
  type: 'counter' | 'gauge' | 'histogram' | 'summary';
  add?: number;
  set?: number;
  observe?: number;
}

export interface RunResult extends RunSummary {
  /** What the last `requeue_after` task asked for. */
  requeueAfterMs?: number;
  metrics?: MetricChange[];
  /** The last lines of progress. */
  log: string[];
}

export interface Problem {
  severity: 'error' | 'warning';
  code: string;
  message: string;
  source?: SourceLocation;
}

/**
 * `version`, `run` and `check` reject with an `UnreachableError` that says what to install when a program that they
 * need is not on PATH, and with a `UsageError` when Ansible cannot be confined.
 */
export interface Ansible {
  /** ansible-core's version. */
  version(release?: AnsibleRelease): Promise<string>;
  /** Of what shapes a run beside its request: Ansible, its collections and roles, and our `ANSIBLE_*` variables. */
  digestOf(content: PackedContent): Promise<string>;
  run(request: RunRequest, options?: RunOptions): Promise<RunResult>;
  /** `--syntax-check`, then ansible-lint. Both load plugins from the content, so it must be trusted. */
  check(content: PackedContent, options: { lint: boolean }): Promise<{ problems: Problem[] }>;
  /** Kills what is running, and waits until its files are gone. */
  close(): Promise<void>;
}
