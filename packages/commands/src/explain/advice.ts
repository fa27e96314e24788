import { needsConfirmation, type UnitRecord } from '@tenantry/apply';
import {
  Annotation,
  describeLocation,
  type Explanation,
  isError,
  isUnresolved,
  PRUNE_TRAILER,
  shellWord,
} from '@tenantry/model';

const MOST_PLACES = 3;

/** What to do about a unit, the most pressing first. */
export function adviceOn(facts: Omit<Explanation, 'next'>, record: UnitRecord | undefined): string[] {
  const { id, cluster, suspension, retiring } = facts;
  const errors = facts.diagnostics.filter(isError);
  const awaited = facts.waitsFor.at(-1);
  const isUnconfirmed = needsConfirmation(record);
  const causes = [
    errors.length > 0 && `Fix ${[...new Set(errors.map(describeLocation))].slice(0, MOST_PLACES).join(', ')}.`,
    suspension &&
      `End the suspension: tenantry resume ${suspension.unit === undefined ? '--all' : shellWord(suspension.unit)}`,
    facts.suspendedInGit && `Remove the annotation ${Annotation.suspend} to end the suspension.`,
    awaited && `See to what it waits for: tenantry explain ${shellWord(awaited.id)}`,
    isUnconfirmed &&
      `If the removal is meant, give a commit the trailer "${PRUNE_TRAILER.line}", or run: tenantry apply --confirm-prune`,
    cluster && cluster.sync !== 'same' && `See what this source would change: tenantry diff --unit ${shellWord(id)}`,
    ...facts.unhealthy.slice(0, 1).map(({ kind, namespace, name }) => {
      return `Look at the object: kubectl describe ${kind.toLowerCase()} ${shellWord(name)}${namespace ? ` -n ${namespace}` : ''}`;
    }),
    facts.run?.succeeded === false && `Once the cause is gone, run it again: tenantry run ${shellWord(id)}`,
    facts.drift.some(isUnresolved) &&
      `Commit the change that was made in the cluster, undo it, stop its writer, or list the fields in ${Annotation.ignoreFields}.`,
    retiring?.deleteAt !== undefined && `To keep the data, revert the removal before ${retiring.deleteAt}.`,
    retiring?.deleteAt !== undefined && `To delete it now: tenantry prune ${shellWord(id)}`,
  ].filter((step) => typeof step === 'string');
  return causes.length > 0 ? causes : (FALLBACKS[facts.state] ?? []);
}

const FALLBACKS: Partial<Record<Explanation['state'], string[]>> = {
  Blocked: ['Change what the message names. Waiting will not help.'],
  Failed: ['Remove the cause that the message names. The service tries again by itself, and so does tenantry apply.'],
  Progressing: ['Wait. If no service is running, run: tenantry apply --wait'],
};
