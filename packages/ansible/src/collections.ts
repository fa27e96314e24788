import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { digestOf, parseJson, textAt } from '@tenantry/model';
import { entriesOf } from './allowed-paths.ts';
import { searchPath, type Variables } from './environment.ts';
import type { Installation } from './installation.ts';

/** The versions of operator_sdk.util for which our modules stand in. */
const BUNDLED_UTIL = /^(\*|(==)?0\.5\.0|>=0\.([0-4]\.\d+|5\.0))$/;
const MANIFEST = 'MANIFEST.json';

/**
 * Whether a requirement of the Operator SDK's scaffold can go unmet where it is not installed. Of cloud.common,
 * kubernetes.core uses only a way to start modules sooner, and does without it.
 */
export function needsNoDownload(name: string, version = '*'): boolean {
  return name === 'cloud.common' || (name === 'operator_sdk.util' && BUNDLED_UTIL.test(version));
}

/** The directories that hold the namespaces of installed collections, in the order in which Ansible looks. */
export function collectionRoots(variables: Variables, { sitePackages }: Installation): string[] {
  return searchPath(variables.ANSIBLE_COLLECTIONS_PATH, sitePackages)
    .split(delimiter)
    .map((root) => join(root.replace(/\/ansible_collections\/?$/, ''), 'ansible_collections'));
}

export function collectionVersion(roots: readonly string[], name: string): string | undefined {
  const directory = roots.map((root) => join(root, ...name.split('.'))).find((candidate) => existsSync(candidate));
  if (!directory) return undefined;
  // One that was cloned rather than installed has no manifest.
  const file = join(directory, MANIFEST);
  const manifest = existsSync(file) ? parseJson(readFileSync(file, 'utf8')) : undefined;
  return textAt(manifest, 'collection_info', 'version') ?? 'of an unknown version';
}

/** Of the collections and roles that are installed beside Ansible. A new image may change nothing else. */
export function digestOfInstalled(variables: Variables, installation: Installation): string {
  const roles = (variables.ANSIBLE_ROLES_PATH ?? '').split(delimiter).filter(Boolean);
  const collections = collectionRoots(variables, installation).flatMap(pathsIn).flatMap(pathsIn);
  return digestOf([...collections, ...roles.flatMap(pathsIn)].map(digestOfDirectory));
}

function pathsIn(directory: string): string[] {
  return entriesOf(directory)
    .map(({ name }) => join(directory, name))
    .sort();
}

/** A collection's manifest holds a checksum of its files. */
function digestOfDirectory(directory: string): string {
  const all = entriesOf(directory).filter(({ name }) => !['.git', '__pycache__'].includes(name));
  const manifest = all.filter(({ name }) => name === MANIFEST);
  const parts = (manifest.length > 0 ? manifest : all).map((entry) => {
    const path = join(directory, entry.name);
    return `${entry.name} ${entry.isDirectory() ? digestOfDirectory(path) : contentOf(path)}`;
  });
  return digestOf([directory, parts.sort()]);
}

function contentOf(file: string): string {
  try {
    return readFileSync(file, 'base64');
  } catch {
    return '';
  }
}
