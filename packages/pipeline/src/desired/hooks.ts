import { isHook, keyOfObject, type Manifest } from '@tenantry/model';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';

/** Takes the hooks out of a unit's objects. It comes late, so that whatever is done to objects is done to them too. */
export function separateHooks(resolved: ResolvedUnit): ResolvedUnit {
  const { manifests, helm } = resolved;
  // Helm installs what is in crds/ as it stands, whatever its annotations say.
  const isOne = ({ object }: Manifest): boolean => isHook(object) && !helm?.outside.includes(keyOfObject(object));
  if (!manifests?.some(isOne)) return resolved;
  return { ...resolved, manifests: manifests.filter((each) => !isOne(each)), hooks: manifests.filter(isOne) };
}
