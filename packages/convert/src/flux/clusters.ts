import { posix } from 'node:path';
import { childOf } from '@tenantry/catalog';
import type { Source } from '../source.ts';
import { FLUX_NAMESPACE } from './objects.ts';

/** Names of directories that do not tell one cluster from another. */
const GENERIC = ['.', 'flux', 'fluxcd', FLUX_NAMESPACE, 'cluster', 'clusters', 'config', 'kubernetes', 'k8s'];

/** The directory itself, or the clusters that it holds. */
export function clustersAt(source: Source, directory: string): string[] {
  const paths = source.layout.namesIn(directory).map((name) => childOf(directory, name));
  const directories = paths.filter((path) => source.isDirectory(path) && !posix.basename(path).startsWith('.'));
  const isBootstrapped = (path: string): boolean => source.isDirectory(childOf(path, FLUX_NAMESPACE));
  const hasManifests = paths.some((path) => source.has(path) && /^[^.].*\.ya?ml$/.test(posix.basename(path)));
  if (hasManifests || isBootstrapped(directory)) return [directory];
  if (posix.basename(directory) !== 'clusters' && !directories.some(isBootstrapped)) return [directory];

  const bootstrappedIn = (path: string): string[] =>
    isBootstrapped(path) ? [path] : source.layout.namesIn(path).flatMap((name) => bootstrappedIn(childOf(path, name)));
  const bootstrapped = directories.flatMap(bootstrappedIn);
  // Beside bootstrapped clusters, a directory such as `base` holds what they share.
  return bootstrapped.length > 0 ? bootstrapped : directories;
}

/** From the last parts of each path, as many as tell them apart. */
export function clusterNamesOf(directories: readonly string[]): string[] {
  const parts = directories.map((directory) => directory.split('/').filter((part) => !GENERIC.includes(part)));
  for (let length = 1; ; length++) {
    const names = parts.map((each) => {
      const words = each
        .slice(-length)
        .join('-')
        .toLowerCase()
        .match(/[a-z\d]+/g) ?? ['platform'];
      return words.join('-').slice(0, 63).replace(/-$/, '');
    });
    if (new Set(names).size === names.length || parts.every((each) => each.length <= length)) return names;
  }
}
