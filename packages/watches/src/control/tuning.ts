import { availableParallelism } from 'node:os';
import { type Environment, HIGHEST_VERBOSITY, type WatchedKind, type WatchSpec } from '@tenantry/model';

const DEFAULT_VERBOSITY = 2;

/** What the per-kind variables of the Operator SDK ask for. As there, a value that makes no sense is passed over. */
export function tuningOf(
  { kind, group, env: own }: WatchedKind & Pick<WatchSpec, 'env'>,
  shared: Environment,
): { concurrency: number; verbosity: number } {
  const env = { ...shared, ...own };
  const suffix = `${kind}_${group}`.replaceAll('.', '_').toUpperCase();
  const concurrency = countOf(env[`MAX_CONCURRENT_RECONCILES_${suffix}`] ?? env[`WORKER_${suffix}`]) ?? 0;
  const verbosity = [env[`ANSIBLE_VERBOSITY_${suffix}`], env.ANSIBLE_VERBOSITY]
    .map(countOf)
    .find((level) => level !== undefined && level <= HIGHEST_VERBOSITY);
  return {
    concurrency: concurrency > 0 ? concurrency : availableParallelism(),
    verbosity: verbosity ?? DEFAULT_VERBOSITY,
  };
}

function countOf(text: string | undefined): number | undefined {
  return text !== undefined && /^\+?\d+$/.test(text) ? Number(text) : undefined;
}
