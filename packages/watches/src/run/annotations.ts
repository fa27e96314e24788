import { HIGHEST_VERBOSITY, type KubeObject, parseDuration } from '@tenantry/model';

const PREFIX = 'ansible.sdk.operatorframework.io/';
/** Whoever writes the object must not be able to keep a worker running without pause. */
export const SHORTEST_PERIOD_MS = 1000;

export interface Overrides {
  periodMs?: number;
  verbosity?: number;
  /** Infinite when the annotation says 0. */
  keptLogs?: number;
  /** Why the object cannot be run. */
  problem?: string;
}

/** What an object's annotations say about its own runs. */
export function overridesOf({ metadata: { annotations = {} } }: KubeObject): Overrides {
  const integer = (name: string): number | undefined => {
    const text = annotations[PREFIX + name] ?? '';
    return /^\+?\d+$/.test(text) ? Number(text) : undefined;
  };
  const [verbosity, keptLogs] = [integer('verbosity'), integer('max-runner-artifacts')];
  const overrides = {
    verbosity: verbosity && Math.min(verbosity, HIGHEST_VERBOSITY),
    keptLogs: keptLogs === 0 ? Infinity : keptLogs,
  };
  const period = annotations[`${PREFIX}reconcile-period`];
  if (period === undefined) return overrides;
  const periodMs = parseDuration(period);
  if (periodMs !== undefined) return { ...overrides, periodMs: periodMs && Math.max(periodMs, SHORTEST_PERIOD_MS) };
  return { ...overrides, problem: `the annotation ${PREFIX}reconcile-period is not a duration such as 90s or 1h30m` };
}
