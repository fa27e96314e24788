import { type InventoryEntry, specDigestOf, withKeys } from '@tenantry/apply';
import {
  describeLocation,
  describeRef,
  type Diagnostic,
  errorAt,
  isCrd,
  keyOfObject,
  objectKey,
  type ObjectRef,
  refOf,
  type SourceLocation,
} from '@tenantry/model';
import { type ResolvedUnit, withFindings } from './resolved-unit.ts';

export interface Claim {
  by: Pick<ResolvedUnit, 'unit' | 'record' | 'manifests' | 'helm'>;
  ref: ObjectRef;
  source: SourceLocation;
}

/** Every object that the commit wants, by `objectKey`. */
export type Claims = ReadonlyMap<string, readonly Claim[]>;

/** A chart that was not rendered wants what it is recorded to have. */
export function claimsOf(units: Iterable<ResolvedUnit>): Claims {
  const claims = new Map<string, Claim[]>();
  function add(key: string, claim: Claim): void {
    const earlier = claims.get(key);
    if (earlier) earlier.push(claim);
    else claims.set(key, [claim]);
  }
  for (const by of units) {
    for (const { object, source } of by.hooks ? [...(by.manifests ?? []), ...by.hooks] : (by.manifests ?? [])) {
      const ref = refOf(object);
      add(objectKey(ref), { by, ref, source });
    }
    if (by.manifests || !by.record) continue;
    for (const { key, entry } of withKeys(by.record.inventory))
      if (!entry.unwanted) add(key, { by, ref: entry, source: by.unit.source });
  }
  return claims;
}

/** Blocks each unit that claims what another does. The unit that has the object already goes on. */
export function blockOwnershipConflicts(units: readonly ResolvedUnit[], claims: Claims): ResolvedUnit[] {
  const errors = new Map<string, Diagnostic[]>();
  for (const [key, competing] of claims) {
    if (competing.length < 2) continue;
    const holders = competing.filter((claim) => recordedFor(claim, key));
    const losers = holders.length === 1 ? competing.filter((claim) => claim !== holders[0]) : competing;
    for (const claim of losers) {
      const other = competing.find((each) => each !== claim && !mayShare(claim, each, key));
      if (!other) continue;
      const isOwn = other.by === claim.by;
      const where = `${describeLocation(other.source)}${isOwn ? '' : ` (${other.by.unit.id})`}`;
      const remedy = isCrd(claim.ref) && !isOwn ? 'make them the same, or keep one of them' : 'keep one of them';
      const message = `${describeRef(claim.ref)} is also defined in ${where}; ${remedy}`;
      const found = errors.get(claim.by.unit.id) ?? [];
      found.push(errorAt(claim.source, 'duplicate-object', message));
      errors.set(claim.by.unit.id, found);
    }
  }
  return units.map((resolved) => withFindings(resolved, errors.get(resolved.unit.id) ?? [], { lasting: false }));
}

/** Units share a CRD that they define alike. One in a chart's `crds/` gives way to any other, as it does with Helm. */
function mayShare(claim: Claim, other: Claim, key: string): boolean {
  if (!isCrd(claim.ref) || claim.by === other.by) return false;
  const [own, theirs] = [claim, other].map((each) => {
    const manifest = each.by.manifests?.find(({ object }) => keyOfObject(object) === key);
    return manifest ? specDigestOf(manifest.object) : recordedFor(each, key)?.specDigest;
  });
  const isUnchanged = own === recordedFor(claim, key)?.specDigest;
  return isUnchanged || own === (theirs ?? own) || claim.by.helm?.outside.includes(key) === true;
}

function recordedFor({ by }: Claim, key: string): InventoryEntry | undefined {
  return by.record?.inventory.find((entry) => entry.uid && !entry.unwanted && objectKey(entry) === key);
}
