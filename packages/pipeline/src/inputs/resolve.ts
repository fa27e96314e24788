import type { Unit } from '@tenantry/model';
import type { InputContext, Inputs, Resolver } from './inputs.ts';

const RESOLVERS: readonly Resolver[] = [];

/** Stops at the first obstacle. */
export async function resolveInputs(unit: Unit, context: InputContext): Promise<Inputs> {
  let inputs: Inputs = { unit, marks: [], secrets: [], diagnostics: [] };
  for (const resolve of unit.errors.length > 0 ? [] : RESOLVERS) {
    inputs = await resolve(inputs, context);
    if (inputs.obstacle) break;
  }
  return inputs;
}
