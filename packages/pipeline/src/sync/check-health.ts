import { ApiError, assertLatestSync, checkHealth, type Verdict } from '@tenantry/kube';
import { forEachLimited } from '../concurrency.ts';
import type { Survey } from '../survey/survey.ts';
import type { Pass } from './pass.ts';

/** Looks once at each applied unit that is not Ready and whose turn has come; when verifying, at every applied unit. */
export async function checkUnitsHealth(pass: Pass, survey: Survey): Promise<void> {
  const { cluster, healthChecks, retries } = pass.engine;
  async function fence(): Promise<void> {
    await assertLatestSync(cluster.client, await pass.stamp());
  }
  await forEachLimited(
    [...survey.units.values()].filter(({ unit, record, due, obstacle, digest }) => {
      if (due || obstacle || !record?.applied || unit.type === 'watch' || unit.type === 'play') return false;
      return pass.verifies(unit.id) || (record.outcome.state !== 'Ready' && healthChecks.isDue(unit.id, digest));
    }),
    pass.limits,
    async ({ unit, record, digest, subscriptions }) => {
      if (!record) return;
      // The one write that this can make is the approval of an InstallPlan.
      const operators = { subscriptions, fence: pass.options.isSelected(unit.id) ? fence : undefined };
      const health = await checkHealth(cluster, record, operators).catch((error: unknown): { outcome: Verdict } => {
        if (!(error instanceof ApiError)) throw error;
        return { outcome: { state: 'Failed', message: `checking health: ${error.message}` } };
      });
      if (health === 'missing') {
        retries.backOff(unit.id, digest);
        return pass.note(unit.id, {
          digest: '',
          applied: false,
          outcome: { state: 'Progressing', message: 'an object has gone; applying again' },
        });
      }
      if (health.outcome.state === 'Ready') healthChecks.clear(unit.id);
      else healthChecks.backOff(unit.id, digest);
      await pass.note(unit.id, health);
    },
  );
}
