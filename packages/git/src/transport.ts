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

/** Moves refs and objects between the remote and the clone, and does nothing else. */
export interface Transport {
  listRefs(prefix: string): Promise<RemoteRef[]>;
  /** Adds one pack to the clone, whole or not at all. `held` are tips whose history need not be sent. */
  download(wanted: readonly RemoteRef[], held: readonly string[]): Promise<void>;
  /** Never forces. */
  push(update: RefUpdate): Promise<void>;
  /** Opens a push, and sends nothing. */
  checkPush(): Promise<void>;
}

export interface TransportSettings {
  readonly gitdir: string;
  readonly stallTimeoutMs: number;
  /** Aborts when the repository is closed. */
  readonly signal: AbortSignal;
}

/** Ends a request that trickles on and so never counts as stalled. */
export const REQUEST_DEADLINE_MS = 15 * 60_000;
