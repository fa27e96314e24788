/** Which of a change's remaining units go next. */
export type Wave = { selector: Readonly<Record<string, string>> } | { count: number } | { percent: number };

export type RolloutCheck = { play: string } | { prometheus: { url: string; query: string } };

/** Another instance of the repository. */
export interface Sibling {
  name: string;
  /** The directory of its `tenantry.yaml`. Undefined if no such file has the name. */
  path: string | undefined;
}

export interface RolloutSettings {
  /** The instances that get a shared change first, with those that they wait for in turn. */
  after: readonly Sibling[];
  /** The instances that wait for this one. */
  followers: readonly Sibling[];
  waves: readonly Wave[];
  soakMs: number;
  checks: readonly RolloutCheck[];
}

export interface Freeze {
  schedule: string;
  durationMs: number;
  timeZone: string;
  except: readonly string[];
}

export const ROLLOUT_STATES = ['Waiting', 'Progressing', 'Soaking', 'Halted'] as const;

/** A change that has not yet passed its last wave in one instance. */
export interface Rollout {
  /** Oldest first. A later commit that changes all the same units takes the rollout over. */
  commits: string[];
  /** Its history could not be read, so it may hold other commits too. */
  untraced?: boolean;
  /** The home of the team's own repository that its commits are of. */
  source?: string;
  state: (typeof ROLLOUT_STATES)[number];
  /** What it waits for, or why it has halted. */
  message: string;
  /** The ids of each wave's units. */
  waves: string[][];
  /** How many waves have begun, and how many of those are over. */
  begun: number;
  passed: number;
  /** While it is Soaking. */
  soakUntil?: string;
}

/** How merging a change would roll it out in one instance. */
export interface RolloutPlan {
  /** The instances that it waits for. */
  after: string[];
  /** The ids of each wave's units. */
  waves: string[][];
  /** The units that wait for no wave: new ones, and those that have a halted version. */
  atOnce: string[];
  soakMs: number;
  /** Such as `play/smoke-test` and `Prometheus`. */
  checks: string[];
  /** The end of a freeze that holds some of its units now. */
  frozenUntil?: string;
}

/** On an instance's status branch. The instances that come after it read this. */
export const ROLLOUTS_FILE = 'rollouts.yaml';

export function statusBranchOf(instance: string): string {
  return `tenantry/status/${instance}`;
}

/** The commit that it is known by. */
export function commitOfRollout({ commits }: Pick<Rollout, 'commits'>): string {
  return commits.at(-1) ?? '';
}

/** Whether a wave's selector takes the unit. */
export function isSelected({ labels }: { labels: Labels }, selector: Labels): boolean {
  return Object.entries(selector).every(([key, value]) => labels[key] === value);
}

type Labels = Readonly<Record<string, string>>;
