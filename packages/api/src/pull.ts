import type { Diagnostic, ObjectRef, UnitState } from './common.ts';
import type { RolloutPlan } from './rollout.ts';

export interface PullKey {
  number: number;
  /** Set if it is of a team's own repository, such as `git.example.org/payments/shop`. */
  repository?: string;
}

export interface PullSummary extends PullKey {
  title: string;
  author: string;
  url: string;
  /** The commit that the rest is about. */
  head: string;
  /** Merged or closed. Its last preview is kept for a while. */
  closed?: boolean;
  /** Set if it was merged: how applying it goes, as in its commit's status. */
  result?: { status: 'pending' | 'success' | 'failure'; summary: string };
  /** `pending` is being previewed, and `untrusted` waits for `/ok-to-test`. */
  status: 'pending' | 'untrusted' | 'success' | 'failure';
  /** As in the commit status, such as `2 to create, 1 to update`. */
  summary: string;
}

export interface PullDetail extends PullSummary {
  /** Absent until this head has had one. It stays while the next is made, on a newer base. */
  preview?: PullPreview;
}

export interface PullInstances {
  /** In the order of `Instances`. */
  instances: PullInInstance[];
}

export interface PullInInstance {
  name: string;
  /** Absent where this watcher has nothing to say of it, and `problem` says why. */
  pull?: PullSummary;
  problem?: string;
  /** How many units its preview holds. */
  unitCount: number;
  rollout?: RolloutPlan;
}

export interface PullPreview {
  /** The commit that it was merged into. */
  base: string;
  time: string;
  /** Such as `Merging changes 3 tenants`. */
  headline: string;
  /** Files that cannot be merged. While there are any, nothing is planned. */
  conflicts: string[];
  diagnostics: Diagnostic[];
  /** Absent if all of it would go at once. */
  rollout?: RolloutPlan;
  /** Every affected unit. There can be thousands. */
  units: PreviewedUnit[];
}

export interface PreviewedUnit {
  id: string;
  /** After the merge. `Ready` means that nothing found would fail. */
  state: UnitState;
  message: string;
  /** What the merge would set going, such as `runs, as it is new` for a play, or hooks and waves. */
  action?: string;
  /** Its removal waits for `/confirm-prune`. */
  unconfirmed?: boolean;
  changes: ObjectChange[];
}

export interface ObjectChange extends ObjectRef {
  action: 'create' | 'update' | 'delete';
  /** The object exists, and no unit owns it. */
  adopted?: boolean;
  /** An immutable field changes, so it is deleted and created again. */
  replaced?: boolean;
  /** It needs another part of the same change, so the server could not check it. */
  unvalidated?: boolean;
  /** The cluster differs from the base branch here, and the merge would correct that too. */
  drift?: boolean;
  /** A deletion first waits this long, such as `24h`. */
  grace?: string;
  /** What a deletion takes that git cannot bring back. */
  loses?: string;
  /** A unified diff of its YAML, uncut: each line starts with `@@`, `+`, `-` or a space. Empty for a deletion. */
  diff: string[];
}
