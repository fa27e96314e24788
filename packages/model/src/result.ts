import type { RunSummary } from './ansible.ts';
import type { Diagnostic } from './diagnostic.ts';
import type { Drift } from './drift.ts';
import type { JsonObject } from './json.ts';
import type { ObjectRef } from './object.ts';
import type { Rollout } from './rollout.ts';
import type { Suspension } from './suspension.ts';

export const UNIT_STATES = ['Ready', 'Progressing', 'Waiting', 'Blocked', 'Failed', 'Retiring'] as const;
export type UnitState = (typeof UNIT_STATES)[number];

export function isTroubled({ state }: { state: UnitState | 'Unknown' }): boolean {
  return state === 'Blocked' || state === 'Failed';
}

export interface Change extends ObjectRef {
  action: 'create' | 'update' | 'delete';
  /** The object existed, and no unit owned it. */
  adopted?: boolean;
  /** An immutable field changes, so the object is deleted and created again. */
  replaced?: boolean;
  /** It needs another part of the same change, so the server could not check it. */
  unvalidated?: boolean;
  /** In a preview: the cluster differs from the base branch here, and the merge would correct that too. */
  drift?: boolean;
  /** A deletion that first waits this long, as a duration such as `24h`. */
  grace?: string;
  /** What a deletion takes that git cannot bring back, such as `everything in it, with 2 volume claims`. */
  loses?: string;
  /** Without the server's bookkeeping, and with a Secret's values masked. Only a plan fills these in. */
  before?: JsonObject;
  after?: JsonObject;
  /** In a preview, in place of both sides of an object that git does not have yet: the paths that the change sets. */
  fields?: string[];
}

export function withoutContent({ before, after, ...change }: Change): Change {
  return change;
}

export interface UnitResult {
  id: string;
  /** For a comment: its name, if it is a tenant. */
  tenant?: string;
  state: UnitState;
  message: string;
  changes: Change[];
  /** Set while `tenantry suspend` holds it. */
  suspension?: Suspension;
  /** A play's latest run. */
  run?: RunSummary;
  /** In a plan: why applying would run this play. */
  runsBecause?: string;
  /** In a plan: the hooks and waves of applying, in order, such as `pre-upgrade hook Job migrate` and `sync wave 1`. */
  hooks?: string[];
  /** In a plan: what applying would do to this watch's controller. */
  controller?: 'starts' | 'changes' | 'stops';
  /** The commit that last changed the unit. Absent where no cluster was asked. */
  revision?: string;
  /** What the unit has in the cluster. Absent likewise. */
  objects?: ObjectRef[];
  /** What others have lately done to its objects. */
  drift?: Drift[];
}

/** What `check`, `diff`, `apply` and `status` found. The terminal, JSON and status branch all show this. */
export interface Result {
  revision: string;
  units: UnitResult[];
  diagnostics: Diagnostic[];
  /** Those under way, oldest first. */
  rollouts?: Rollout[];
  /** After a sync: the instances that wait for this one. */
  followers?: string[];
}
