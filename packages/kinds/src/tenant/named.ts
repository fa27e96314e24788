import { type Definition, definitionsIn, type DefinitionType, type FoundFile, layerIn } from '@tenantry/catalog';
import { describeLocation, type Diagnostic, errorAt, groupBy, isJsonObject, type ValueLayer } from '@tenantry/model';
import { FLAVOR } from './schema.ts';

export const NAME = ['metadata', 'name'];

/** The first definition of a name, with the errors of all of them. */
export interface Named {
  definition: Definition;
  errors: Diagnostic[];
}

export function byName(files: readonly FoundFile[], type: DefinitionType): Map<string, Named> {
  const named = new Map<string, Named>();

  for (const [name, [first, ...others]] of groupBy(definitionsIn(files, type), nameOf)) {
    const duplicates = others.map(({ manifest, locate }) => {
      const places = [first.manifest.source, manifest.source].map(describeLocation).join(' and ');
      const code = type === FLAVOR ? 'duplicate-flavor' : 'duplicate-tenant';
      return errorAt(locate(NAME), code, `${type.name} "${name}" is defined twice, at ${places}; remove one`);
    });
    const errors = [...duplicates, ...first.errors, ...others.flatMap((definition) => definition.errors)];
    named.set(name, { definition: first, errors });
  }
  return named;
}

export function layerOf(type: DefinitionType, definition: Definition): ValueLayer {
  const { spec } = definition.manifest.object;
  return layerIn(definition, { name: `${type.name} ${nameOf(definition)}`, values: isJsonObject(spec) ? spec : {} });
}

export function nameOf({ manifest }: Definition): string {
  return manifest.object.metadata.name;
}
