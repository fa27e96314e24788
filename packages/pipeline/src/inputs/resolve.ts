import type { Unit } from '@tenantry/model';
import { resolveChart } from './charts.ts';
import { resolveCredentials } from './credentials.ts';
import type { InputContext, Inputs, Resolver } from './inputs.ts';
import { resolveKustomization } from './kustomize.ts';
import { resolveEncrypted } from './sops.ts';
import { resolveTemplate } from './template.ts';
import { resolveValuesFrom } from './values-from.ts';

const RESOLVERS: readonly Resolver[] = [
  resolveCredentials,
  resolveEncrypted,
  resolveKustomization,
  resolveTemplate,
  resolveChart,
  resolveValuesFrom,
];

/** Stops at the first obstacle. */
export async function resolveInputs(unit: Unit, context: InputContext): Promise<Inputs> {
  let inputs: Inputs = { unit, marks: [], secrets: [], diagnostics: [] };
  for (const resolve of unit.errors.length > 0 ? [] : RESOLVERS) {
    inputs = await resolve(inputs, context);
    if (inputs.obstacle) break;
  }
  return inputs;
}
