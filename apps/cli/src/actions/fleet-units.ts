import { type Catalog, type Diagnostic, isError, type Result } from '@tenantry/model';
import { selectionOf } from '@tenantry/pipeline';
import type { InstanceReport } from '@tenantry/report';

/**
 * Those of `--unit`'s ids that one instance has; undefined without the flag. An empty list must not be passed on, as
 * the commands take it for all units.
 */
export function unitsAmong(
  ids: readonly string[] | undefined,
  catalogs: readonly Catalog[],
  records: readonly { id: string }[] = [],
): string[] | undefined {
  if (!ids?.length) return undefined;
  return ids.filter((id) => catalogs.some(({ units }) => units.has(id)) || records.some((each) => each.id === id));
}

/** For an instance that shows none of the units: the errors that could hide one. Undefined if it certainly has none. */
export function resultWithoutUnits(catalog: Catalog): Result | undefined {
  const diagnostics = hidingErrorsOf(catalog);
  return diagnostics.length > 0 ? { revision: catalog.revision, units: [], diagnostics } : undefined;
}

/** Refuses an id that no instance has. A cluster that was not asked, or a file that conflicts, may have it. */
export function requireUnits(
  ids: readonly string[] | undefined,
  reports: readonly InstanceReport[],
  catalogs: readonly Catalog[] = [],
): void {
  if (reports.some(({ result }) => !result || result.conflicts?.length)) return;
  const known = [
    ...catalogs.flatMap(({ units }) => [...units.values()]),
    ...reports.flatMap(({ result }) => result?.units ?? []),
  ];
  selectionOf(ids, catalogs.find(resultWithoutUnits), known);
}

function hidingErrorsOf({ instance, unreadable, diagnostics }: Catalog): Diagnostic[] {
  const files = new Set(unreadable.map(({ file }) => file));
  return diagnostics
    .filter(isError)
    .filter(({ file, code }) => !instance || files.has(file) || code === 'source-unreadable');
}
