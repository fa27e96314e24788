import type { InventoryEntry, UnitRecord } from '@tenantry/apply';
import {
  type Catalog,
  describeRef,
  type Diagnostic,
  errorAt,
  groupBy,
  kindOf,
  type Manifest,
  memoized,
  manifestKey,
  objectKey,
  type ObjectRef,
  refOf,
  warningAt,
  withUnitPrune,
} from '@tenantry/model';
import type { Claims } from '../resolved/claims.ts';
import type { DesiredKind } from '../resolved/kind.ts';
import { type ResolvedUnit, withEachManifest, withFindings } from '../resolved/resolved-unit.ts';
import type { Scopes } from './scopes.ts';

/** The namespaces that the platform's units ask for without owning them. A team has the one that its tenant makes. */
export const namespacesToCreate = memoized((catalog: Catalog): ReadonlySet<string> => {
  const names = new Set<string>();
  for (const unit of catalog.units.values()) {
    const kind: DesiredKind = kindOf(catalog, unit);
    const name = unit.team ? undefined : kind.namespaceToCreate?.(unit);
    if (name) names.add(name);
  }
  return names;
});

/** Gives each of the unit's objects and hooks the identity that it has in the cluster. */
export function settleNamespaces(resolved: ResolvedUnit, scopes: Scopes, records: readonly UnitRecord[]): ResolvedUnit {
  const { unit, kind, record, manifests, helm, secondRender } = resolved;
  if (!manifests) return resolved;
  const findings: Diagnostic[] = [];
  const own = kind.namespacesOf?.(unit).default;
  const settleHook = (manifest: Manifest): Manifest => scopes.settle(manifest, unit.team ?? own ?? 'default', record);
  function settle(manifest: Manifest): Manifest {
    const settled = settleHook(manifest);
    if (own === undefined && settled !== manifest && settled.object.metadata.namespace) {
      findings.push(noNamespace(manifest, refOf(settled.object), unit.team ? [] : records));
    }
    const object = withUnitPrune(settled.object, unit.annotations);
    return object === settled.object ? settled : { ...settled, object };
  }

  const settled = withFindings(withEachManifest(resolved, settle), findings, { lasting: false });
  if (!helm) return settled;
  const outside = manifests.filter((manifest) => helm.outside.includes(manifestKey(manifest))).map(settle);
  return {
    ...settled,
    helm: { ...helm, hooks: helm.hooks.map(settleHook), outside: outside.map(manifestKey) },
    secondRender: secondRender && {
      manifests: secondRender.manifests.map(settle),
      hooks: secondRender.hooks.map(settleHook),
    },
  };
}

/**
 * When a Release goes and its files stay, they become plain manifests. Those that took their namespace from it would be
 * created anew in `default`, and the ones with the data deleted.
 */
function noNamespace({ object, source }: Manifest, ref: ObjectRef, records: readonly UnitRecord[]): Diagnostic {
  const subject = `${describeRef(refOf(object))} has no namespace`;
  const namesakes = placesOfNames(records).get(nameKey(ref)) ?? [];
  const other = namesakes.some(({ entry }) => entry.namespace === ref.namespace) ? undefined : namesakes.at(0);
  if (!other) return warningAt(source, 'no-namespace', `${subject}, so it goes to "default"; set metadata.namespace`);
  const message = `${subject}, and would go to "default" though ${other.id} has it in "${other.entry.namespace ?? ''}"; set metadata.namespace, or delete or exclude the file`;
  return errorAt(source, 'namespace-lost', message);
}

const nameKey = ({ apiVersion, kind, name }: ObjectRef): string => objectKey({ apiVersion, kind, name });

/** Where the platform's units have objects, by their kind and name. */
const placesOfNames = memoized((records: readonly UnitRecord[]) =>
  groupBy(
    records.flatMap(({ id, team, inventory }) => (team ? [] : inventory.map((entry) => ({ id, entry })))),
    ({ entry }) => nameKey(entry),
  ),
);

/** Keeps the record whole while that error stands, which also makes the error last. */
export function lostNamespaceHoldOn(
  { team }: UnitRecord,
  leaving: readonly { entry: InventoryEntry }[],
  { claims, units }: { claims: Claims; units: ReadonlyMap<string, ResolvedUnit> },
): string | undefined {
  const copies = team
    ? []
    : leaving.flatMap(({ entry }) => claims.get(objectKey({ ...entry, namespace: 'default' })) ?? []);
  const lost = copies.find(({ by, source }) =>
    units.get(by.unit.id)?.diagnostics.some(({ code, file }) => code === 'namespace-lost' && file === source.file),
  );
  return lost && `${lost.source.file} still defines ${lost.ref.kind} ${lost.ref.name}, with no namespace`;
}
