import { listRecords, readInstances, readRefusal, readRollouts, readSuspensions } from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import { errorAt, type Result, startOf } from '@tenantry/model';
import { byId, resultOfRecord, rolloutOfRecord, selectionOf } from '@tenantry/pipeline';

export async function listInstances({ client }: Cluster): Promise<string[]> {
  return [...(await readInstances(client)).keys()];
}

/** The units as the cluster records them. */
export async function readStatus({ client }: Cluster, instance: string, units?: readonly string[]): Promise<Result> {
  const [instances, records, suspensions, refusal, rollouts] = await Promise.all([
    readInstances(client),
    listRecords(client, instance),
    readSuspensions(client, instance),
    readRefusal(client, instance),
    readRollouts(client, instance),
  ]);
  const isSelected = selectionOf(units, undefined, records);
  const selected = records.filter(({ id }) => isSelected(id)).map((record) => resultOfRecord(record, suspensions));
  const message = `the latest commit is not applied: ${refusal ?? ''}`;
  const diagnostics = refusal ? [errorAt(startOf('tenantry.yaml'), 'untrusted-commit', message)] : [];
  return {
    revision: instances.get(instance)?.revision ?? '',
    units: byId(selected),
    diagnostics,
    ...(rollouts.length > 0 && { rollouts: rollouts.map(rolloutOfRecord) }),
  };
}
