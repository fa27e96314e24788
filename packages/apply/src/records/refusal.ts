import type { KubeClient } from '@tenantry/kube';
import { instanceTarget } from './instance.ts';

/** On the Instance: why the service does not apply its branch's latest commit. It informs, and decides nothing. */
const REFUSAL = 'tenantry.dev/refused-commit';

export async function readRefusal(client: KubeClient, instance: string): Promise<string | undefined> {
  return (await client.get(instanceTarget(instance)))?.metadata.annotations?.[REFUSAL];
}

export async function writeRefusal(client: KubeClient, instance: string, reason: string | undefined): Promise<void> {
  const target = instanceTarget(instance);
  const stored = await client.get(target);
  if (!stored || stored.metadata.annotations?.[REFUSAL] === reason) return;
  await client.patch(target, { metadata: { annotations: { [REFUSAL]: reason ?? null } } }, { type: 'merge' });
}
