import type { Ansible, MetricChange, PackedContent } from '@tenantry/ansible';
import type { Cluster } from '@tenantry/kube';
import { DEFAULT_RECONCILE_PERIOD_MS, type TypeRef, type WatchSpec } from '@tenantry/model';

export interface RunDependencies {
  cluster: Cluster;
  ansible: Pick<Ansible, 'run' | 'digestOf'>;
  /** Where the logs of each object's last runs are kept. */
  artifactsDir?: string;
}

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
  /** `leave` a checkpoint after a success. `use`: also skip the run if the last one still holds. */
  checkpoint?: 'leave' | 'use';
}

export interface WatchOutcome {
  /**
   * `gone`: there is nothing to run for. `busy`: another run holds the object, so ask again shortly. `unchanged`: its
   * checkpoint holds, so nothing ran.
   */
  result: 'succeeded' | 'failed' | 'gone' | 'finalized' | 'busy' | 'unchanged';
  message?: string;
  /** From the role's `requeue_after` or the checkpoint, or because the object's deletion began during the run. */
  requeueAfterMs?: number;
  /** From the object's annotation. */
  periodMs?: number;
  /** From the role's `osdk_metric` tasks, in order. */
  metrics?: MetricChange[];
  /** Kinds of the owned objects that the run touched. */
  dependents: TypeRef[];
}

/** Held during a run. Two operators of one kind do not wait for each other. */
export function leaseNameOf({ spec, object }: Pick<WatchTask, 'spec' | 'object'>): string {
  return ['watch', object.uid, spec.name].filter(Boolean).join('-');
}

export function isLeaseName(name: string): boolean {
  return /^watch-[0-9a-f-]{36}/.test(name);
}

export function periodOf({ periodMs }: WatchOutcome, { reconcilePeriodMs }: WatchSpec): number {
  return [periodMs ?? 0, reconcilePeriodMs].find((milliseconds) => milliseconds > 0) ?? DEFAULT_RECONCILE_PERIOD_MS;
}
