import type { Revision } from './common.ts';

/** A change that has not yet passed its last wave in one instance. */
export interface Rollout {
  /** The commit that it is known by, in every instance. */
  revision: Revision;
  /** Oldest first, and ending with that one. A later commit that changes all the same units takes a rollout over. */
  commits: string[];
  state: 'Waiting' | 'Progressing' | 'Soaking' | 'Halted';
  /** What it waits for, or why it has halted. */
  message: string;
  waves: Wave[];
  /** While it is Soaking. */
  soakUntil?: string;
}

export interface WaveUnits {
  count: number;
  /** Their ids: all in a `Fleet` and a `PullDetail`, and elsewhere the first three. */
  units: string[];
}

export interface Wave extends WaveUnits {
  state: 'done' | 'applying' | 'soaking' | 'waiting' | 'halted';
}

/** How merging a pull request would roll it out in one instance. */
export interface RolloutPlan {
  /** Such as `3 waves after staging, each healthy for 10m; at least 30m`. */
  summary: string;
  /** The instances that it waits for. */
  after: string[];
  waves: WaveUnits[];
  /** The units that wait for no wave: new ones, and those that have a halted version. */
  atOnce: WaveUnits;
  soakSeconds: number;
  /** Such as `play/smoke-test` and `Prometheus`. */
  checks: string[];
  /** The end of a freeze that holds some of its units now. */
  frozenUntil?: string;
}
