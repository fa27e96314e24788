import assert from 'node:assert';
import { say } from './narrator.ts';
import { CLUSTERS, type Stage } from './stage.ts';

export const CANARY = 'shop';
const TENANTS = 5;

type Wave = 'staging' | 'canary' | 'rest';

interface Quota {
  metadata: { name: string; managedFields: { manager: string; time: string }[] };
  spec: { hard: { pods: string } };
}

/** Waits until these waves' quotas allow so many pods, and shows all. Gives the time at which the first was written. */
export async function awaitPods(stage: Stage, wanted: Partial<Record<Wave, number>>): Promise<number> {
  let lines: string[] = [];
  let writtenAt = Infinity;
  await stage.service.waitUntil(async () => {
    [lines, writtenAt] = [[], Infinity];
    for (const cluster of CLUSTERS) {
      const { items } = (await stage.clusters[cluster].get('/api/v1/resourcequotas')) as { items: Quota[] };
      assert.equal(items.length, TENANTS, `${cluster} lacks a tenant`);
      for (const { metadata, spec } of items) {
        const pods = wanted[cluster === 'staging' ? cluster : metadata.name === CANARY ? 'canary' : 'rest'];
        if (pods === undefined) continue;
        assert.equal(Number(spec.hard.pods), pods, `the quota of ${metadata.name} in ${cluster}`);
        const time = metadata.managedFields.find(({ manager }) => manager === 'tenantry')?.time ?? '';
        writtenAt = Math.min(writtenAt, Date.parse(time));
      }
      const quotas = items.map(({ metadata, spec }) => `${metadata.name} ${spec.hard.pods}`);
      lines.push(`  ${cluster.padEnd(9)}${quotas.join('  ')}`);
    }
  });
  say([`Pods allowed at ${new Date().toLocaleTimeString('en-GB')}`, ...lines].join('\n'));
  return writtenAt;
}
