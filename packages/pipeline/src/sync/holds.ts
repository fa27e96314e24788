import type { UnitRecord } from '@tenantry/kube';
import { Annotation } from '@tenantry/model';
import type { Survey } from '../survey/survey.ts';
import type { SurveyedUnit } from '../survey/surveyed-unit.ts';
import type { Pass } from './pass.ts';

type Outcome = UnitRecord['outcome'];

export function suspensionOf({ unit, record }: SurveyedUnit): Outcome | undefined {
  if (!unit.suspended) return undefined;
  return {
    state: record?.outcome.state === 'Ready' ? 'Ready' : 'Progressing',
    message: `suspended by ${Annotation.suspend}`,
    suspended: true,
  };
}

/** The wait for the first of these units that has not come so far with this commit. */
export function firstAwaitedOf(
  { engine }: Pass,
  { units }: Survey,
  ids: readonly string[],
  until: 'ready' | 'applied' = 'ready',
): Outcome | undefined {
  for (const id of ids) {
    const dependency = units.get(id);
    const current = engine.view.records.get(id);
    const isCurrent =
      dependency?.unit.suspended === true || (current?.applied === true && current.digest === dependency?.digest);
    const state = current?.outcome.state;
    if (isCurrent && (state === 'Ready' || until === 'applied')) continue;
    if (state === 'Blocked') return { state, message: `waiting for ${id}, which is Blocked` };
    const message = `waiting for ${id}${state === 'Failed' ? ', which has Failed' : ''}`;
    return { state: 'Progressing', message, dependency: id };
  }
  return undefined;
}
