import { messageOf } from '@tenantry/model';
import type { ServiceContext } from './context.ts';

export type StopStep = Parameters<ServiceContext['onStop']>[0];

/** Never rejects, so that the steps after it still run. */
export async function attemptStop(step: StopStep, log: ServiceContext['log']): Promise<void> {
  try {
    await step();
  } catch (error) {
    log.warn({ error: messageOf(error) }, 'could not stop cleanly');
  }
}
