import { type Catalog, didYouMean, type Instance, UsageError } from '@tenantry/model';

export type Selection = (unitId: string) => boolean;

/** `--unit`: with no ids, every unit. */
export function selectionOf(ids: readonly string[] | undefined, known: readonly string[]): Selection {
  if (!ids?.length) return () => true;
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown !== undefined) {
    throw new UsageError(
      `there is no unit "${unknown}"${didYouMean(unknown, known) || '; ids look like tenant/NAME or manifests/DIRECTORY'}`,
    );
  }
  return (id) => ids.includes(id);
}

/** Undefined when `tenantry.yaml` has errors, which the catalog's diagnostics tell. */
export function instanceOf({ instance, diagnostics }: Catalog): Instance | undefined {
  const missing = diagnostics.find(({ code }) => code === 'no-instance');
  if (missing) throw new UsageError(missing.message);
  return instance;
}
