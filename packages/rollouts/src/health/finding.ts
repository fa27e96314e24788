/** Why a wave cannot pass yet. */
export interface Finding {
  /** A unit's id, a workload's key or a check's name. */
  subject: string;
  /**
   * - `failed` halts the rollout.
   * - `unhealthy` halts it once the wave has been so for `rollback.after`.
   * - `retried` is a failed write, which may succeed at the next try. It halts the rollout sooner.
   * - `awaited` is up to a person or a play's own time-out, and halts nothing.
   */
  severity: 'failed' | 'retried' | 'unhealthy' | 'awaited';
  message: string;
  /** It could not be asked. A promotion releases one wave past that, and excuses nothing in the next. */
  isUnknown?: true;
}
