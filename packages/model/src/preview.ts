import type { Result } from './result.ts';
import type { RolloutPlan } from './rollout.ts';

/** What merging a change would do. It holds only the units that the change affects, and only its own diagnostics. */
export interface Preview extends Result {
  instance: string;
  /** The revision that it would be merged into. */
  base: string;
  /** Two renders were compared, and no cluster was asked. */
  offline: boolean;
  /** Files that cannot be merged. While there are any, nothing is planned. */
  conflicts: string[];
  /** The units that are Blocked only because their removal has not been confirmed. */
  unconfirmed: string[];
  /** Absent if all of it would go at once. */
  rollout?: RolloutPlan;
}
