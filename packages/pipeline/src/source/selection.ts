import { type Catalog, didYouMean, type Instance, summarize, UsageError } from '@tenantry/model';

export type Selection = (unitId: string) => boolean;

/** `--unit`: with no ids, every unit. */
export function selectionOf(
  ids: readonly string[] | undefined,
  catalog: Catalog | undefined,
  records: readonly { id: string }[] = [],
): Selection {
  if (!ids?.length) return () => true;
  const known = [...(catalog?.units.keys() ?? []), ...records.map(({ id }) => id)];
  const unknown = ids.find((id) => !known.includes(id));
  const [unreadable] = catalog?.unreadable ?? [];
  if (unknown !== undefined && unreadable) {
    const cause = summarize(catalog?.diagnostics.filter(({ file }) => file === unreadable.file) ?? []);
    throw new UsageError(`there is no unit "${unknown}", perhaps because a file cannot be read: ${cause}`);
  }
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
