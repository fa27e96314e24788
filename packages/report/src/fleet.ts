import { type Diagnostic, groupBy, type Preview, type Result, stringifyJson } from '@tenantry/model';

/** What a command with `--all` has found of one instance. */
export interface InstanceReport<Found extends Result = Result & Partial<Preview>> {
  /** Its name, or its directory if it has no valid one. */
  instance: string;
  path: string;
  result?: Found;
  /** Why there is no result. */
  failure?: string;
}

/** Each fault once, with the instances that have it. */
export function sharedDiagnostics(reports: readonly InstanceReport[]): { fault: Diagnostic; instances: string[] }[] {
  const found = reports.flatMap(({ instance, result }) =>
    (result?.diagnostics ?? []).map((fault) => ({ instance, fault })),
  );
  const groups = groupBy(found, ({ fault: { file, line, column, message } }) =>
    stringifyJson([file, line, column, message]),
  );
  return Array.from(groups.values(), (group) => ({
    fault: group[0].fault,
    instances: [...new Set(group.map(({ instance }) => instance))],
  }));
}
