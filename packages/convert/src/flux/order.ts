import { Annotation, listAt, textAt } from '@tenantry/model';
import type { Findings } from '../findings.ts';
import { type Application, idOf } from '../model.ts';
import { type Definition, keyAt, lineageOf, specAt } from './objects.ts';
import type { Walk } from './walk.ts';

/** Turns `dependsOn` into annotations of the Releases. */
export function addDependencies(
  findings: Findings,
  { definitions }: Walk,
  releases: ReadonlyMap<Definition, Application>,
): void {
  const all = [...definitions.values()];
  const waitsFor = new Map<Application, Set<Application>>();
  const namedBy = (definition: Definition): (Definition | undefined)[] =>
    listAt(specAt(definition, 'dependsOn')).map((each) =>
      definitions.get(keyAt(definition, each, definition.object.kind)),
    );

  /** What is ready once it is. A Kustomization stands for its HelmReleases too, and if it has no Release, for what it waits for. */
  function releasesOf(definition: Definition | undefined, seen = new Set<Definition>()): Application[] {
    if (!definition || seen.has(definition)) return [];
    seen.add(definition);
    const children = all.filter(
      ({ parent, object }) =>
        parent?.definition === definition && (object.kind === 'HelmRelease' || specAt(definition, 'wait') === true),
    );
    const checked = listAt(specAt(definition, 'healthChecks')).map((each) => definitions.get(keyAt(definition, each)));
    const own = [
      releases.get(definition) ?? [],
      ...[...children, ...checked].map((each) => releasesOf(each, seen)),
    ].flat();
    return own.length > 0 ? own : namedBy(definition).flatMap((each) => releasesOf(each, seen));
  }

  function reaches(from: Application, to: Application): boolean {
    const reached = new Set([from]);
    for (const each of reached) for (const next of waitsFor.get(each) ?? []) reached.add(next);
    return reached.has(to);
  }

  // What a definition says itself goes first, as an order that it only inherits gives way in a cycle.
  const wishes = [...releases].flatMap(([definition, release]) =>
    lineageOf(definition).map((by) => ({ release, by, isOwn: by === definition && by.object.kind === 'HelmRelease' })),
  );
  for (const { release, by } of wishes.sort((left, right) => Number(right.isOwn) - Number(left.isOwn))) {
    for (const [index, dependency] of namedBy(by).entries()) {
      const [at, needed] = [by.origin.document.locate(['spec', 'dependsOn', index]), releasesOf(dependency)];
      if (!dependency || (needed.length === 0 && findings.editsOf(dependency.origin).length > 0)) {
        const name = textAt(specAt(by, 'dependsOn', index), 'name') ?? '';
        findings.edit(
          release.origin,
          at,
          `it waits for ${name}, which was not converted; add that to ${Annotation.dependsOn} once it is`,
        );
      }
      for (const other of needed.filter((each) => each !== release)) {
        if (reaches(other, release))
          findings.note(by.origin, at, 'a part of this order is left out, as it would make a cycle');
        else waitsFor.set(release, (waitsFor.get(release) ?? new Set()).add(other));
      }
    }
  }
  for (const [release, others] of waitsFor)
    release.annotations = {
      ...release.annotations,
      [Annotation.dependsOn]: Array.from(others, idOf).sort().join(', '),
    };
}
