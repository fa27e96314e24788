import { isJsonObject, type Json, type KubeObject, listAt, textAt } from '@tenantry/model';
import { holdsStandIn } from '../ciphertext.ts';
import type { Findings } from '../findings.ts';
import type { BuiltObject } from '../kustomize.ts';
import { type Lookup, substituteAsFlux, SubstitutionError } from './envsubst.ts';
import { type Applied, type Definition, keyAt, specAt, type Var } from './objects.ts';
import { withheld } from './withheld.ts';

const MARK = 'kustomize.toolkit.fluxcd.io/substitute';

/** By key, among what the cluster's Kustomizations apply. */
export type FindObject = (key: string) => KubeObject | undefined;

export function varSourcesOf(kustomization: Definition): string[] {
  return listAt(specAt(kustomization, 'postBuild', 'substituteFrom')).map((reference) =>
    keyAt(kustomization, reference),
  );
}

/** The objects with the Kustomization's vars put in. An object that Flux would refuse stays as it is. */
export function postBuild(
  findings: Findings,
  kustomization: Definition,
  objects: readonly BuiltObject[],
  find: FindObject,
): Applied[] {
  const { known, isOpen } = varsOf(findings, kustomization, find);
  const isActive = known.size > 0 || isOpen || specAt(kustomization, 'postBuild', 'substituteStrategy') === 'Always';
  return objects.map((built) => {
    const { object: written } = built;
    const vars = new Map<string, Var | undefined>();
    const { labels, annotations } = written.metadata;
    if (!isActive || [labels?.[MARK], annotations?.[MARK]].includes('disabled')) return { ...built, written, vars };
    const lookup: Lookup = (name, isNeeded) => {
      const found = known.get(name) ?? (isOpen ? secretVar(name) : undefined);
      if (!found && isNeeded)
        findings.note(kustomization.origin, built.document.source, 'a var that is not set stays empty, as in Flux');
      vars.set(name, found ?? (isNeeded ? { value: '', isShared: false } : vars.get(name)));
      return found?.value;
    };
    try {
      const object = substituteAsFlux(written, lookup);
      if (!textAt(object, 'metadata', 'name')) throw new SubstitutionError('it is left with no name');
      return { ...built, object: object as KubeObject, written, vars };
    } catch (error) {
      if (!(error instanceof SubstitutionError)) throw error;
      const fault = `Flux cannot substitute vars in this object, as ${error.message}; fix it, and convert again`;
      return { ...built, written, vars: new Map(), fault };
    }
  });
}

/** `isOpen`: an object that only the cluster has may set any further var. */
function varsOf(
  findings: Findings,
  kustomization: Definition,
  find: FindObject,
): { known: Map<string, Var>; isOpen: boolean } {
  const known = new Map<string, Var>();
  let isOpen = false;
  for (const [index, key] of varSourcesOf(kustomization).entries()) {
    const object = find(key);
    const at = ['spec', 'postBuild', 'substituteFrom', index];
    if (object?.kind === 'ConfigMap')
      findings.note(
        kustomization.origin,
        at,
        "this ConfigMap's vars are now in tenantry.yaml or in the Releases; change them there",
      );
    if (!object) {
      // It would win over those before it, but what a repository says itself is more likely to be what it means.
      isOpen = true;
      const message = 'this object is not in the repository; see that it sets no var that an earlier one does';
      if (known.size > 0) findings.note(kustomization.origin, at, message);
    }
    for (const [name, value] of [...textsIn(object?.data), ...textsIn(object?.stringData)]) {
      const isSecret = object?.kind === 'Secret' || holdsStandIn(value);
      known.set(name, isSecret ? secretVar(name) : { value, isShared: true });
    }
  }
  for (const [name, value] of textsIn(specAt(kustomization, 'postBuild', 'substitute')))
    known.set(name, holdsStandIn(value) ? secretVar(name) : { value, isShared: false });
  return { known, isOpen };
}

function secretVar(name: string): Var {
  return { value: withheld(`\${${name}}`), isShared: false };
}

function textsIn(map: Json | undefined): [string, string][] {
  return Object.entries(isJsonObject(map) ? map : {}).map(([name, value]) => [
    name,
    (typeof value === 'object' ? '' : (textAt(map, name) ?? String(value))).replaceAll('\n', ''),
  ]);
}
