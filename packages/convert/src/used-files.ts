import { posix } from 'node:path';
import { isWithin } from '@tenantry/catalog';
import { listAt, textAt } from '@tenantry/model';
import { graphOf } from './kustomize.ts';
import type { Application } from './model.ts';
import { pathsIn } from './release-file.ts';
import type { Source } from './source.ts';

/** The files that these Releases read, the symlinks on the way, and the rules by which SOPS encrypts them. */
export async function usedFiles(source: Source, applications: readonly Application[]): Promise<Set<string>> {
  const used = new Set<string>();
  const { layout } = source;
  const links = [...layout.tree.files].filter(([, { type }]) => type === 'symlink').map(([path]) => path);
  const places = new Set(applications.flatMap(({ spec }) => pathsIn({ ...spec, kustomize: undefined })));
  const opened = new Set<string>();
  for (const directory of new Set(applications.flatMap(({ spec }) => textAt(spec, 'kustomize') ?? []))) {
    const graph = await graphOf(source, directory);
    for (const file of graph.files.values()) used.add(file);
    for (const path of [...graph.files.keys(), ...graph.links.keys()]) opened.add(path);
  }
  for (const place of places) {
    for (const link of links.filter((each) => isWithin(each, place) || isWithin(place, each))) {
      const target = await layout.resolve('.', isWithin(link, place) ? link : place);
      used.add(link);
      if ('path' in target) places.add(target.path);
    }
    for (const file of source.filesIn(place)) {
      used.add(file);
      for (const dependency of await localDependenciesOf(source, file)) places.add(dependency);
    }
  }
  for (const link of links) if ([...opened].some((path) => isWithin(path, link))) used.add(link);
  for (const file of source.filesIn('.').filter((each) => posix.basename(each) === '.sops.yaml'))
    if ([...used].some((each) => isWithin(each, posix.dirname(file)))) used.add(file);
  return used;
}

async function localDependenciesOf(source: Source, file: string): Promise<string[]> {
  if (!['Chart.yaml', 'requirements.yaml'].includes(posix.basename(file))) return [];
  return listAt((await source.documents(file))[0]?.value, 'dependencies').flatMap((dependency) => {
    const path = /^file:\/\/(.+?)\/?$/.exec(textAt(dependency, 'repository') ?? '')?.[1];
    return path === undefined ? [] : posix.join(posix.dirname(file), path);
  });
}
