import {
  type Addons,
  checkHealth,
  hasRunUnderWay,
  needsConfirmation,
  statusOfVersion,
  type UnitRecord,
} from '@tenantry/apply';
import { ApiError, type Cluster } from '@tenantry/kube';
import { forEachLimited } from '@tenantry/pipeline';
import type { Finding } from './finding.ts';

const READS_AT_ONCE = 4;

/** What the record of a unit that has the change says against it. */
export function findingIn(record: UnitRecord): Finding | undefined {
  const { id, applied, outcome } = record;
  const { state, message: cause } = statusOfVersion(record);
  const finding = (severity: Finding['severity']): Finding => {
    return { subject: id, severity, message: `${id} is ${state}${cause && `: ${cause}`}` };
  };
  if (needsConfirmation(record)) return finding('awaited');
  if (state === 'Blocked') return finding('failed');
  if (state === 'Failed') return finding(outcome.retrying ? 'unhealthy' : applied ? 'failed' : 'retried');
  if (state !== 'Progressing') return undefined;
  return finding(hasRunUnderWay(record) ? 'awaited' : 'unhealthy');
}

/** A sync looks at a Ready unit again only at the resync, which may be after the soak. */
export async function recheck(cluster: Cluster, records: readonly UnitRecord[], addons: Addons): Promise<Finding[]> {
  const findings: Finding[] = [];
  // An operator's health depends on the whole commit, and each sync asks for it.
  const settled = records.filter(
    ({ applied, play, watch, inventory }) =>
      applied && !play && !watch && !inventory.some((entry) => addons.operators.isSubscription(entry)),
  );
  await forEachLimited(settled, { concurrency: READS_AT_ONCE }, async (record) => {
    const { id } = record;
    try {
      const health = await checkHealth(cluster, record, {}, addons);
      const finding: Finding | undefined =
        health === 'missing'
          ? { subject: id, severity: 'unhealthy', message: `an object of ${id} has gone` }
          : findingIn({ ...record, ...health });
      if (finding) findings.push(finding);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      findings.push({ subject: id, severity: 'unhealthy', message: `checking ${id}: ${error.message}` });
    }
  });
  return findings;
}
