import {
  Annotation,
  describeLocation,
  type Diagnostic,
  digestOf,
  errorAt,
  groupBy,
  memoized,
  type SourceLocation,
  type Unit,
} from '@tenantry/model';
import type { Definition } from '../files/definitions.ts';

type Derived =
  'id' | 'digest' | 'dependsOn' | 'suspended' | 'annotations' | 'labels' | 'keywords' | 'overriddenAt' | 'errors';

/** A unit before it is known how it stands to the others. */
export interface Draft<U extends Unit = Unit> {
  id: string;
  body: Omit<U, Derived>;
  /** Their annotations hold for the whole unit. */
  definitions: readonly Definition[];
  /** Digests of its content. */
  inputs: readonly string[];
  errors: readonly Diagnostic[];
  warnings?: readonly Diagnostic[];
}

/** The ids that a draft waits for, each with the first place that says so. */
export const dependenciesOf = memoized(({ definitions }: Draft): ReadonlyMap<string, () => SourceLocation> => {
  const dependencies = new Map<string, () => SourceLocation>();
  for (const { manifest, locate } of definitions) {
    for (const id of manifest.object.metadata.annotations?.[Annotation.dependsOn]?.match(/[^\s,]+/g) ?? []) {
      if (!dependencies.has(id)) dependencies.set(id, () => locate(['metadata', 'annotations', Annotation.dependsOn]));
    }
  }
  return dependencies;
});

/** The same draft gives the same object in every read, so that later stages can remember their results by it. */
export const unitOf = memoized(buildUnit, (draft, dependsOn) => [draft, dependsOn.join()]);

function buildUnit({ id, body, definitions, inputs, errors }: Draft, dependsOn: readonly string[]): Unit {
  const suspended = definitions.some(
    ({ manifest }) => manifest.object.metadata.annotations?.[Annotation.suspend] === 'true',
  );
  const annotations = definitions.find(({ type }) => type)?.manifest.object.metadata.annotations ?? {};
  const labels = Object.fromEntries(
    definitions.flatMap(({ manifest }) => Object.entries(manifest.object.metadata.labels ?? {})),
  );
  const keywords = keywordsOf(body, definitions);
  const overriddenAt = definitions[0]?.override?.locate([]);
  // An error can come and go with a change elsewhere, and the unit must then be looked at again.
  const digest = digestOf([inputs, errors.map(({ code }) => code).sort()]);
  // With the spread first, V8 gives each object a shape of its own, and every loop over the units is slow.
  return { id, ...body, digest, dependsOn, suspended, annotations, labels, keywords, overriddenAt, errors };
}

function keywordsOf({ source }: Draft['body'], definitions: readonly Definition[]): string[] {
  const words = definitions.flatMap(({ manifest: { object, source: own } }) => [
    own.file,
    ...Object.entries(object.metadata.labels ?? {}).map((label) => label.join('=')),
  ]);
  return [...new Set([source.file, ...words])];
}

/** The first draft of each id, with the errors of all of them. */
export function distinct<Each extends Draft>(drafts: readonly Each[], code: string, advice = 'remove one'): Each[] {
  return [...groupBy(drafts, ({ id }) => id)].map(([id, [first, ...others]]) => {
    if (others.length === 0 && first.errors.length === 0) return first;
    const errors = others.flatMap((other) => {
      const places = [first, other].map(({ body }) => describeLocation(body.source)).join(' and ');
      return [errorAt(other.body.source, code, `${id} is defined twice, at ${places}; ${advice}`), ...other.errors];
    });
    return { ...first, errors: [...new Set([...first.errors, ...errors])] };
  });
}
