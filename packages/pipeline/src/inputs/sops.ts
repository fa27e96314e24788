import { isChartRelease } from '@tenantry/model';
import type { InputContext, Inputs } from './inputs.ts';
import { resolveEncryptedSecrets } from './sops-secrets.ts';
import { resolveEncryptedValues } from './sops-values.ts';

/** Decrypts trusted content. For a pull request, placeholders stand in. */
export function resolveEncrypted(inputs: Inputs, context: InputContext): Inputs | Promise<Inputs> {
  const { unit } = inputs;
  if (unit.type === 'manifests') return resolveEncryptedSecrets(inputs, unit, context);
  return isChartRelease(unit) ? resolveEncryptedValues(inputs, unit, context) : inputs;
}
