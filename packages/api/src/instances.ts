import type { Revision, UnitState } from './common.ts';
import type { PullSummary } from './pull.ts';
import type { Rollout } from './rollout.ts';

/** Its size does not grow with the number of units. */
export interface Instances {
  /** Without credentials. Absent, with `branch`, while this watcher leads no instance. */
  repository?: string;
  branch?: string;
  /** Each comes after those that it waits for, and then by name. Without `--all` there is one. */
  instances: InstanceSummary[];
  /** Each commit that is an instance's `revision` or `pending`, once. */
  revisions: Revision[];
  /** The open ones, newest first, each with its worst status in any instance. None passes while one is unknown. */
  pulls: PullSummary[];
  /** Directories that are not run, and why. */
  problems: string[];
}

export interface InstanceSummary {
  name: string;
  /** Its directory. Absent until its cluster has been reached, and has accepted it. */
  path?: string;
  /** Its cluster answers. If not, `problems` says why. */
  reachable: boolean;
  /** Which watcher leads it. Only with `self` are there revisions, counts and rollouts. */
  leader: 'self' | 'other' | 'none';
  /** The instances that get a shared change before it, with those that they wait for in turn. */
  after: string[];
  /** The commit of the last pass that ran to its end. */
  revision?: string;
  /** A newer tip: it is being synced, or `problems` says why not. */
  pending?: string;
  counts?: Record<UnitState, number>;
  /** How many errors its files have, up to 200. */
  errors?: number;
  /** Oldest first. */
  rollouts: Rollout[];
  problems: string[];
}
