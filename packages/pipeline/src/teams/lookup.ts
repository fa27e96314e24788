import type { RenderOutcome } from '@tenantry/render';

const FORBIDDEN = /cannot \w+ resource "[^"]*" in API group "[^"]*" (?:in the namespace "[^"]*"|at the cluster scope)/;

/** A right can arrive with no change to the chart, so a `lookup` that lacked one is tried again. */
export function retriedIfForbidden(outcome: RenderOutcome): RenderOutcome {
  if (outcome.status !== 'refused') return outcome;
  const [refusal] = outcome.problems.flatMap(({ message }) => FORBIDDEN.exec(message) ?? []);
  if (!refusal) return outcome;
  const { unit, digest } = outcome;
  return { unit, digest, status: 'failed', message: `lookup has the team's rights, and ${refusal}` };
}
