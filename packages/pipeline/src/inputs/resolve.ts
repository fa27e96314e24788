import type { Unit } from '@tenantry/model';
import { resolveChart } from './charts.ts';
import type { InputContext, Inputs, Resolver } from './inputs.ts';
import { resolveTemplate } from './template.ts';

const RESOLVERS: readonly Resolver[] = [resolveTemplate, resolveChart];

/** Stops at the first obstacle. */
export async function resolveInputs(unit: Unit, context: InputContext): Promise<Inputs> {
  let inputs: Inputs = { unit, marks: [], secrets: [], diagnostics: [] };
  for (const resolve of unit.errors.length > 0 ? [] : RESOLVERS) {
    inputs = await resolve(inputs, context);
    if (inputs.obstacle) break;
  }
  return inputs;
}
