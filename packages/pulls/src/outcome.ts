import type { CommitStatus } from '@tenantry/forge';
import { count, describeLocation, type Diagnostic, digestOf, type Rollout, type UnitResult } from '@tenantry/model';
import {
  describeOvertaken,
  fleetResultComment,
  type MergeResult,
  oneLine,
  resultComment,
  resultStatusOf,
} from '@tenantry/report';
import { NOT_ASKED } from './context.ts';
import { quoted } from './footer.ts';

const MOST_ERRORS_SHOWN = 10;

/** A merged commit's result in one instance, in words. */
export interface Outcome {
  instance: string;
  units: readonly UnitResult[];
  rollout?: Rollout | undefined;
  unitStatus: Pick<CommitStatus, 'state' | 'description'>;
  /** Leaves out the changes, which a restart forgets. */
  digest: string;
  /** The comment, if this is the only outcome. Undefined if it needs none of its own. */
  text: ((limit: number) => string) | undefined;
}

export function heldOutcome(instance: string, commit: string, held: string): Outcome {
  const text = (): string => `### Not applied\n\nNothing is applied or deleted in \`${instance}\`: ${quoted(held)}`;
  return {
    instance,
    units: [],
    unitStatus: { state: 'failure', description: `Nothing is applied or deleted: ${oneLine(held)}` },
    digest: commit,
    text,
  };
}

/** No pass has come to the commit yet. `failure` is why none will, for now. */
export function awaitedOutcome(instance: string, failure: string | undefined): Outcome {
  const description = failure === undefined ? 'Not applied yet' : NOT_ASKED + oneLine(failure);
  return recalledOutcome(instance, { state: 'pending', description });
}

/** All that a restart leaves of an outcome is its status. */
export function recalledOutcome(instance: string, { state, description }: Outcome['unitStatus']): Outcome {
  return { instance, units: [], unitStatus: { state, description }, digest: description, text: undefined };
}

export function overtakenOutcome(instance: string, overtaken: number, state: CommitStatus['state']): Outcome {
  const description = describeOvertaken(overtaken);
  const text = (): string => `**Overtaken in \`${instance}\`.** ${description}.`;
  return { ...recalledOutcome(instance, { state, description }), text };
}

/** The one comment for all the instances that a commit concerns. */
export function jointText(commit: string, outcomes: readonly Outcome[]): Pick<Outcome, 'digest' | 'text'> {
  const [first, second] = outcomes;
  if (!first) return { digest: '', text: undefined };
  if (!second && first.text) return first;
  const clusters = outcomes.map(({ instance, units, rollout, unitStatus: { state, description } }) => ({
    instance,
    units,
    rollout,
    state,
    summary: description,
  }));
  return {
    digest: digestOf(outcomes.map(({ instance, digest }) => [instance, digest])),
    text: (limit) => fleetResultComment(commit, clusters, { limit }),
  };
}

/** `errors` are in its own files, and `overtaken` counts the units that a later commit has changed again. */
export function appliedOutcome(result: MergeResult, errors: readonly Diagnostic[], overtaken: number): Outcome {
  const { instance, units, rollout } = result;
  const digest = digestOf([
    units.map(({ id, state, message }) => [id, state, message]),
    errors,
    ...(rollout ? [rollout] : []),
  ]);
  if (result.units.length + errors.length === 0 && overtaken > 0 && !rollout)
    return overtakenOutcome(instance, overtaken, 'success');

  const { state, summary } = resultStatusOf(result);
  const tail = overtaken > 0 ? `\n${describeOvertaken(overtaken)}.` : '';
  // A file that cannot be read leaves its units as they were, so they may all look well.
  if (errors.length > 0 && state !== 'failure') {
    const lines = errors
      .slice(0, MOST_ERRORS_SHOWN)
      .map((error) => `- ${quoted(describeLocation(error))}: ${quoted(error.message)}\n`);
    const description = `Not all is applied: ${count(errors.length, 'error')} in its files`;
    return {
      instance,
      units,
      rollout,
      unitStatus: { state: 'failure', description },
      digest,
      text: () => `### ${description}\n\nIn \`${result.instance}\`:\n\n${lines.join('')}${tail}`,
    };
  }
  const text = (limit: number): string => resultComment(result, { limit: limit - tail.length }) + tail;
  return {
    instance,
    units,
    rollout,
    unitStatus: { state, description: summary },
    digest,
    text: units.length > 0 || rollout ? text : undefined,
  };
}
