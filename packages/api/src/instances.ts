import type { UnitState } from './common.ts';

export interface Instances {
  /** By name. Without `--all` there is one. */
  instances: InstanceSummary[];
  /** Directories that are not run, and why. */
  problems: string[];
}

export interface InstanceSummary {
  name: string;
  /** Its directory. Absent until its cluster has been reached, and has accepted it. */
  path?: string;
  /** Its cluster answers. If not, `problems` says why. */
  reachable: boolean;
  /** The commit of the last pass that ran to its end. Absent while this watcher does not lead it. */
  revision?: string;
  /** A newer tip: it is being synced, or `problems` says why not. */
  pending?: string;
  /** After that pass. */
  counts?: Record<UnitState, number>;
  problems: string[];
}
