export interface RemoteRef {
  readonly name: string;
  readonly oid: string;
  /** The branch that a symbolic ref such as HEAD names. */
  readonly target?: string;
}

export interface RefUpdate {
  readonly ref: string;
  readonly from: string | undefined;
  readonly to: string;
}

export interface Download {
  readonly wanted: readonly string[];
  /** Commits whose files need not be sent. Their parents may be missing. */
  readonly held: readonly string[];
  /** How many generations of commits. Without it, `wanted` are files. */
  readonly depth?: number;
  /** As for `git fetch --filter`. A server that has no filters sends everything. */
  readonly filter?: string;
  /** For the pack, and for each object in it. Past it, the download ends with a TooLargeError. */
  readonly maxBytes?: number;
}

/** The depth that git takes for no limit. */
export const ALL_HISTORY = 2 ** 31 - 1;

/** Moves refs and objects between the remote and the clone, and does nothing else. */
export interface Transport {
  listRefs(prefix: string): Promise<RemoteRef[]>;
  /** Adds one pack to the clone, whole or not at all. Calls may overlap. */
  download(request: Download): Promise<void>;
  /** Never forces. */
  push(update: RefUpdate): Promise<void>;
  /** Opens a push, and sends nothing. */
  checkPush(): Promise<void>;
}

export interface TransportSettings {
  readonly gitdir: string;
  readonly stallTimeoutMs: number;
  /** Ends a request that trickles on and so never counts as stalled. */
  readonly deadlineMs: number;
  /** For any answer or download that has no limit of its own. */
  readonly maxBytes?: number;
  /** Aborts when the repository is closed. */
  readonly signal: AbortSignal;
}
