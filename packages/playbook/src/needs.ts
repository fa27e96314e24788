import { posix } from 'node:path';
import type { AnsibleNeed, SourceLocation } from '@tenantry/model';
import type { Outline } from './outline.ts';
import { isCollectionName } from './paths.ts';
import { child, itemsOf, type Node, textOf } from './yaml/node.ts';

const COLLECTION = /^\w+\.\w+$/;
const BUILT_IN = /^ansible\.(?:builtin|legacy)$/;
/** Short names that Ansible looks up in a collection, as far as operators use them. */
const REDIRECTS = [
  [/^k8s(?:_info|_exec|_log|_scale)?$/, 'kubernetes.core'],
  [/^json_query$/, 'community.general'],
] as const;
const LIBRARIES = [
  [/^kubernetes\.core\.k8s|^operator_sdk\.util\.k8s/, 'kubernetes'],
  [/^community\.general\.json_query$/, 'jmespath'],
  [/^ansible\.(?:utils|netcommon)\.(?:ipaddr|ipv4|ipv6|ipmath|ipsubnet|ipwrap|nthhost)$/, 'netaddr'],
] as const;

/** Notes what must be installed for a module, a filter, a lookup or a role of this name. */
export function usePlugin(outline: Outline, written: string, at: SourceLocation): void {
  const home = REDIRECTS.find(([pattern]) => pattern.test(written))?.[1];
  const name = home ? `${home}.${written}` : written;
  if (!isCollectionName(name)) return;
  useCollection(outline, name.split('.', 2).join('.'), at);
  for (const [pattern, library] of LIBRARIES)
    if (pattern.test(name)) note(outline, { type: 'library', name: library, at });
}

export function useCollection(outline: Outline, name: string, at: SourceLocation): void {
  if (COLLECTION.test(name) && !BUILT_IN.test(name)) note(outline, { type: 'collection', name, at });
}

/** Call it before anything else is noted. */
export function requireCollections(outline: Outline, requirements: Node | undefined): void {
  for (const entry of itemsOf(child(requirements, 'collections'))) {
    const written = textOf(child(entry, 'name') ?? entry) ?? '';
    if (COLLECTION.test(written) && !written.endsWith('.git')) {
      note(outline, {
        type: 'collection',
        name: written,
        at: entry.at,
        required: textOf(child(entry, 'version')) ?? '*',
      });
    } else outline.requiresUnnamed = true;
  }
}

/** Without the collections that the repository holds, or that a git address or an archive may bring. */
export function needsOf({ needs, used, requiresUnnamed }: Outline): AnsibleNeed[] {
  const paths = [...used.keys()];
  return [...needs.values()].filter(({ type, name, required }) => {
    if (type === 'library' || required !== undefined) return true;
    const directory = posix.join('ansible_collections', ...name.split('.'), '/');
    return !requiresUnnamed && !paths.some((path) => path.includes(directory));
  });
}

function note({ needs }: Outline, need: AnsibleNeed): void {
  if (!needs.has(need.name)) needs.set(need.name, need);
}
