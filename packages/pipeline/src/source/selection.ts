import { type Catalog, didYouMean, type Instance, isError, summarize, UsageError } from '@tenantry/model';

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
  const unreadable = catalog && unknown !== undefined ? unreadableIn(catalog) : undefined;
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

/** Broken settings come first, as they say which files are read. */
function unreadableIn({ instance, diagnostics, unreadable }: Catalog): { file: string } | undefined {
  const inSettings = diagnostics.find((each) => isError(each) && /(?:^|\/)tenantry\.yaml$/.test(each.file));
  return (instance ? undefined : inSettings) ?? unreadable[0];
}

/** Undefined when `tenantry.yaml` has errors, which the catalog's diagnostics tell. */
export function instanceOf({ instance, diagnostics }: Catalog): Instance | undefined {
  const missing = diagnostics.find(({ code }) => code === 'no-instance');
  if (missing) throw new UsageError(missing.message);
  return instance;
}
