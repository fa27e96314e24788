import type { Diagnostic, Revision, UnitState, UnitType } from './common.ts';
import type { PullSummary } from './pull.ts';
import type { Rollout } from './rollout.ts';

export interface Fleet {
  instance: string;
  branch: string;
  /** Without credentials. */
  repository: string;
  /** The last that was synced to the end. Absent until the first is. */
  revision?: Revision;
  /** A newer tip: it is being synced, or `problems` says why not. */
  pending?: Revision;
  /** Why `/readyz` fails. Empty when it does not. */
  problems: string[];
  /** Every error and warning of the repository, errors first, up to 200. */
  diagnostics: Diagnostic[];
  counts: Record<UnitState, number>;
  /** Oldest first. */
  rollouts: Rollout[];
  /** By id. */
  units: UnitSummary[];
  /** The open ones, the platform's and then each team repository's, newest first. */
  pulls: PullSummary[];
}

export interface UnitSummary {
  id: string;
  type: UnitType;
  state: UnitState;
  /** Often empty. In a list it is cut to 300 characters. */
  message: string;
  /** The commit that last changed it. */
  commit?: string;
  /** When its state or commit last changed. */
  changedAt?: string;
  objectCount: number;
  /** The tenant whose directory or repository it comes from. */
  team?: string;
  suspended?: boolean;
  /** To search by: its namespaces, flavors, files and labels, up to 200. */
  keywords: string[];
  /** When its first grace period ends, and deleting starts: a retiring tenant's deadline. */
  deleteAt?: string;
}
