import { childOf, relativePath } from '@tenantry/catalog';
import { type Json, type JsonObject, listAt, textAt, writeYaml } from '@tenantry/model';
import { isEncrypted } from '../ciphertext.ts';
import { KUSTOMIZATION_TYPE } from '../kustomize.ts';
import type { Application, Context } from '../model.ts';
import { pathFrom, unlessEmpty } from '../release-file.ts';
import { patchesOnly } from '../remove.ts';
import { additionsOf } from './build.ts';
import { FLUX_NAMESPACE, isDefinition, namespaceOf, specAt, type Sync } from './objects.ts';
import { isSubstituted, substitutionOf, type Vars } from './vars.ts';
import { escaped, restored, withheldIn } from './withheld.ts';

/**
 * The forms that a Kustomization's Release can take, the most natural first: of the directory as it stands, of a new
 * kustomization over it, or of the objects that Flux builds, written out.
 */
export type Form = 'direct' | 'overlay' | 'built';

export function formsOf(sync: Sync): Form[] {
  const { namePrefix, nameSuffix, components, images } = additionsOf(sync, '.');
  const isDirect = !unlessEmpty({ namePrefix, nameSuffix, components, images });
  const canBeWritten = !sync.isPartial && !sync.objects.some(({ object }) => isEncrypted(object));
  return [...(isDirect ? ['direct' as const] : []), 'overlay', ...(canBeWritten ? ['built' as const] : [])];
}

/** The one that its objects go to. Flux's own is none to name a release by, as it goes away. */
export function releaseNamespaceOf({ definition, objects }: Sync): string {
  const [only, other] = new Set(objects.flatMap(({ object }) => object.metadata.namespace ?? []));
  const own = namespaceOf(definition) === FLUX_NAMESPACE ? 'default' : namespaceOf(definition);
  const choices = [textAt(specAt(definition, 'targetNamespace')), other === undefined ? only : undefined, own];
  return choices.find((each) => each && withheldIn(each).length === 0) ?? 'default';
}

/** Gives a directory with no kustomization one, unless a Release can read it as it is. */
export function provideKustomization(
  { source, findings }: Context,
  { directory, scanned, definition, objects }: Sync,
  form: Form,
): void {
  if (!scanned || form === 'built' || source.kustomizationIn(directory)) return;
  const resources = scanned.filter((path) => source.has(path) || source.kustomizationIn(path));
  // In a `directory` release, an encrypted file gets no vars at all.
  const isPlain =
    resources.every((path) => source.has(path)) &&
    !objects.some(({ object, vars }) => vars.size > 0 && isEncrypted(object));
  if (form === 'direct' && directory !== '.' && isPlain) return;
  const listed = resources.map((path) => relativePath(directory, path));
  source.write(childOf(directory, 'kustomization.yaml'), writeYaml({ ...KUSTOMIZATION_TYPE, resources: listed }));
  findings.note(
    definition.origin,
    ['spec', 'path'],
    'this directory now has a kustomization.yaml; list new files in it',
  );
}

/** `marks` are the patches that come after all others. */
export function specOf(
  { source }: Context,
  sync: Sync,
  form: Form,
  { name, vars, marks }: { name: string; vars: Vars; marks: JsonObject[] },
): Application['spec'] {
  const { directory } = sync;
  const objects = sync.objects.map(({ object }) => object);
  if (form === 'built') {
    const substitute = withheldIn([objects, marks]).length > 0 || undefined;
    const text = objects.map((object) => writeYaml(substitute ? escaped(object) : object)).join('---\n');
    const patches = unlessEmpty(substitute ? escaped(marks) : marks);
    return { directory: source.addDirectory(`built/${name}`, () => ({ 'objects.yaml': text })), substitute, patches };
  }

  const written = sync.objects.map((each) => each.written);
  const usesVars = sync.objects.some(isSubstituted) || withheldIn([objects, marks]).length > 0;
  const substitution = usesVars ? substitutionOf(sync.objects, written, vars) : {};
  const withMarks = (own: readonly Json[]): Json | undefined =>
    unlessEmpty([...own, ...(substitution.substitute ? escaped(marks) : marks)]);
  const patches = listAt(restored(additionsOf(sync, '.')), 'patches').filter(
    (entry) => !patchesOnly(entry, isDefinition),
  );
  if (form === 'direct') {
    const from = source.kustomizationIn(directory) ? { kustomize: directory } : { directory };
    return { ...from, ...substitution, patches: withMarks(patches) };
  }
  // A kustomization that held only Flux's objects is gone.
  const isLeft = (path: string): boolean => source.kustomizationIn(path) !== undefined;
  const kustomize = source.addDirectory(`overlays/${name}`, (overlay) => {
    const additions = restored(additionsOf({ ...sync, components: sync.components.filter(isLeft) }, overlay));
    const resources = isLeft(directory) ? [pathFrom(overlay, directory)] : undefined;
    return {
      'kustomization.yaml': writeYaml({
        ...KUSTOMIZATION_TYPE,
        resources,
        ...additions,
        patches: unlessEmpty(patches),
      }),
    };
  });
  return { kustomize, ...substitution, patches: withMarks([]) };
}
