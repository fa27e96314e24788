import type * as z from 'zod';
import type { CommitStatus } from '../forge.ts';
import type { CheckRun, Mergeability, Status } from './schema.ts';

const PASSING = ['success', 'neutral', 'skipped'];
const SEVERITY = { success: 0, pending: 1, failure: 2 };

/** Two workflows may each have a job of one name. The worse one stands, so that neither hides a failure. */
export function combineStatuses(statuses: z.infer<typeof Status>[], runs: z.infer<typeof CheckRun>[]): CommitStatus[] {
  const all = [
    ...latest(statuses, (status) => status.context).map(fromStatus),
    ...latest(runs, (run) => `${run.check_suite?.id} ${run.name}`).map(fromCheckRun),
  ];
  all.sort((a, b) => SEVERITY[a.state] - SEVERITY[b.state]);
  return [...new Map(all.map((status) => [status.context, status])).values()];
}

/** Stands in for check runs that the token cannot read. GitHub calls a pull request clean only if they all pass. */
export function fromMergeability({ mergeable_state: state }: z.infer<typeof Mergeability>): CommitStatus {
  const isClean = state === 'clean' || state === 'has_hooks';
  return { context: 'merge box on GitHub', state: isClean ? 'success' : 'pending', description: state };
}

function latest<T extends { id: number }>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.toSorted((a, b) => a.id - b.id).map((item) => [keyOf(item), item])).values()];
}

function fromStatus({ context, state, description, target_url: url }: z.infer<typeof Status>): CommitStatus {
  return { context, state, description, ...(url && { url }) };
}

function fromCheckRun(run: z.infer<typeof CheckRun>): CommitStatus {
  const outcome = PASSING.includes(run.conclusion) ? 'success' : 'failure';
  return {
    context: run.name,
    state: run.status === 'completed' ? outcome : 'pending',
    description: run.output.title,
    ...(run.html_url && { url: run.html_url }),
  };
}
