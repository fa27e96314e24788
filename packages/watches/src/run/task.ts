import type { PackedContent } from '@tenantry/ansible';
import type { TypeRef, WatchSpec } from '@tenantry/model';

/** One run of one watch for one object. It is JSON, so that it can travel through a queue. */
export interface WatchTask {
  unit: string;
  spec: WatchSpec;
  content: PackedContent;
  /** Without it, a finalizer runs `content` with its own `vars`. */
  finalizerContent?: PackedContent;
  object: { namespace?: string; name: string; uid: string };
  verbosity?: number;
  /** Values to keep out of messages and logs. */
  secrets: string[];
}

export interface WatchOutcome {
  /** `gone`: there is nothing to run for. `busy`: another run holds the object, so ask again shortly. */
  result: 'succeeded' | 'failed' | 'gone' | 'finalized' | 'busy';
  message?: string;
  /** From the role's `requeue_after`, or because the object's deletion began during the run. */
  requeueAfterMs?: number;
  /** From the object's annotation. */
  periodMs?: number;
  /** Kinds of the owned objects that the run touched. */
  dependents: TypeRef[];
}

/** Held during a run. Two operators of one kind do not wait for each other. */
export function leaseNameOf({ spec, object }: Pick<WatchTask, 'spec' | 'object'>): string {
  return ['watch', object.uid, spec.name].filter(Boolean).join('-');
}
