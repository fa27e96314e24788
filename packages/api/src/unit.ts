import type { Diagnostic, Excerpt, ObjectRef, Place, Revision, UnitState } from './common.ts';
import type { UnitSummary } from './fleet.ts';
import type { Rollout } from './rollout.ts';

export interface UnitDetail extends UnitSummary {
  /** Absent once it has left the repository. There is no `excerpt` where the text cannot be shown safely. */
  source?: Place & { excerpt?: Excerpt };
  /** For a `Source`. */
  follows?: FollowedRepository;
  /** While it is Waiting, the version that it keeps. Absent for one that has never been applied. */
  keeps?: Revision;
  /** Those that reach it. `wave` is its own, from 1. */
  rollouts: (Rollout & { wave: number })[];
  /** Errors first. */
  diagnostics: Diagnostic[];
  objects: UnitObject[];
  quotas: Quota[];
  /** Set when some of the cluster was not read, so that health or quotas are missing: why. */
  incomplete?: string;
  /** Newest first, up to 10. */
  history: HistoryEntry[];
  /** A play's latest run that has ended. */
  run?: PlayRun;
  /** What must be Ready first, and what waits for this unit. */
  dependsOn: Dependency[];
  neededBy: Dependency[];
}

/** A team's own repository. */
export interface FollowedRepository {
  repository: string;
  /** The branch, tag or commit. Absent while the remote's default branch is not known. */
  ref?: string;
  path: string;
  /** The commit in force. Absent while the repository cannot be read. */
  revision?: Revision;
}

export interface UnitObject extends ObjectRef {
  /** As the cluster had it at most 5 seconds ago. `unknown` was not read, and the message says why. */
  health: 'healthy' | 'progressing' | 'failed' | 'blocked' | 'missing' | 'unknown';
  /** Such as `1 of 3 replicas are available`. Often empty. */
  message: string;
  /** It is a workload, whose pods can be asked for. */
  hasPods?: boolean;
  /** The unit no longer has it, and it waits to be deleted. */
  unwanted?: boolean;
  /** What someone else has lately done to it, and whether that was put back. */
  drift?: { outcome: 'healed' | 'contested' | 'reported' | 'kept'; message: string; time: string };
}

/** A live ResourceQuota among the unit's objects. */
export interface Quota {
  namespace: string;
  name: string;
  resources: QuotaUse[];
}

export interface QuotaUse {
  /** Such as `requests.cpu`. */
  resource: string;
  /** As Kubernetes writes them, such as `500m` and `2Gi`. */
  hard: string;
  /** Absent, with `fraction`, until the cluster has counted. */
  used?: string;
  /** `used` over `hard`. It can be above 1. With a limit of 0, it is 0 for no use and 1 for any. */
  fraction?: number;
}

export interface HistoryEntry {
  revision: Revision;
  state: UnitState;
  /** When the unit reached that state. */
  time: string;
  /** Why, for Blocked and Failed. Cut to 200 characters. */
  message?: string;
}

export interface PlayRun {
  succeeded: boolean;
  startedAt: string;
  endedAt: string;
  /** From 1. */
  attempt: number;
  counts: { ok: number; changed: number; skipped: number; failed: number; unreachable: number };
  /** Up to 5. */
  failures: { task: string; host: string; message: string; source?: Place }[];
  /** Why it ended with no failing task to blame, such as the time-out. */
  error?: string;
  /** A line for each task and host. Of a long run, the last ones, after a line that says how many are left out. */
  output: string[];
}

export interface Dependency {
  id: string;
  /** Absent when there is no such unit, or it is hidden. */
  state?: UnitState;
  /** It is not of the visitor's tenants. */
  hidden?: boolean;
}
