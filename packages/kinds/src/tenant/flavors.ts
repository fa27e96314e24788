import type { Definition, FoundFile } from '@tenantry/catalog';
import {
  type Diagnostic,
  didYouMean,
  digestOf,
  errorAt,
  memoized,
  type SourceLocation,
  textAt,
  type ValueLayer,
} from '@tenantry/model';
import { byName, layerOf, type Named, nameOf } from './named.ts';
import { FLAVOR } from './schema.ts';

const EXTENDS = ['spec', 'extends'];

export interface Flavor {
  /** Those of the flavors that it extends, the farthest first, and then its own. */
  definitions: readonly Definition[];
  /** Of all of them. */
  errors: readonly Diagnostic[];
}

export function readFlavors(files: readonly FoundFile[]): Map<string, Flavor> {
  const all = byName(files, FLAVOR);
  return new Map(Array.from(all, ([name, flavor]) => [name, withParents(flavor, all)]));
}

export function unknownFlavor(at: SourceLocation, name: string, known: Iterable<string>): Diagnostic {
  return errorAt(at, 'unknown-flavor', `flavor "${name}" does not exist${didYouMean(name, known)}`);
}

/** The chart does not get `extends`. */
export const flavorLayerOf = memoized((definition: Definition): { layer: ValueLayer; digest: string } => {
  const layer = withoutExtends(layerOf(FLAVOR, definition));
  return { layer, digest: digestOf(layer.values) };
});

function withoutExtends(layer: ValueLayer): ValueLayer {
  const { extends: parent, ...values } = layer.values;
  return { ...layer, values, ...(layer.parts && { parts: layer.parts.map(withoutExtends) }) };
}

function withParents(flavor: Named, all: ReadonlyMap<string, Named>): Flavor {
  const chain = new Set([flavor]);
  const errors: Diagnostic[] = [];
  for (const { definition, errors: own } of chain) {
    errors.push(...own);
    const name = textAt(definition.manifest.object, ...EXTENDS);
    if (name === undefined) break;
    const parent = all.get(name);
    if (!parent) errors.push(unknownFlavor(definition.locate(EXTENDS), name, all.keys()));
    else if (chain.has(parent)) errors.push(cycleError(definition, [...chain].slice([...chain].indexOf(parent))));
    else chain.add(parent);
  }
  return { definitions: Array.from(chain, ({ definition }) => definition).reverse(), errors };
}

/** `last` is the one that closes the cycle. */
function cycleError(last: Definition, cycle: readonly Named[]): Diagnostic {
  const names = [last, ...cycle.map(({ definition }) => definition)].map(nameOf).join(' -> ');
  return errorAt(last.locate(EXTENDS), 'flavor-cycle', `flavors extend each other: ${names}; remove one "extends"`);
}
