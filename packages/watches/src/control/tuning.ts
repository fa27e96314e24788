import { availableParallelism } from 'node:os';
import type { Environment, WatchedKind } from '@tenantry/model';

const HIGHEST_VERBOSITY = 7;

/** What the per-kind variables of the Operator SDK ask for. As there, a value that makes no sense is passed over. */
export function tuningOf({ kind, group }: WatchedKind, env: Environment): { concurrency: number; verbosity?: number } {
  const suffix = `${kind}_${group}`.replaceAll('.', '_').toUpperCase();
  const concurrency = countOf(env[`MAX_CONCURRENT_RECONCILES_${suffix}`] ?? env[`WORKER_${suffix}`]) ?? 0;
  const verbosity = countOf(env[`ANSIBLE_VERBOSITY_${suffix}`]);
  return {
    concurrency: concurrency > 0 ? concurrency : availableParallelism(),
    ...(verbosity !== undefined && verbosity <= HIGHEST_VERBOSITY && { verbosity }),
  };
}

function countOf(text: string | undefined): number | undefined {
  return text !== undefined && /^\+?\d+$/.test(text) ? Number(text) : undefined;
}
