import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { type Environment, parseJson, textAt } from '@tenantry/model';
import { inheritedVariables, searchPath } from './environment.ts';
import { findInstallation } from './installation.ts';

/** What kubernetes.core imports. */
const LIBRARIES = ['kubernetes', 'jsonpatch'];
const PRINT_VERSIONS = `
import sys
from importlib.metadata import distributions
for name in sys.argv[1:]:
    print(next((found.version for found in distributions(name=name)), ""))`;

export interface AnsibleFacts {
  version: string;
  python: string;
  /** The collection's version, if it is installed. */
  kubernetesCore: string | undefined;
  /** By name, the version, which is empty for one that is not installed. */
  libraries: Record<string, string>;
  hasLint: boolean;
  /** The kernel's Landlock ABI, or 0. */
  landlock: number;
}

/** What a play would find, before any requirements of its own. Rejects when there is no Ansible that runs. */
export async function inspectAnsible(env: Environment, signal: AbortSignal): Promise<AnsibleFacts> {
  const variables = inheritedVariables({ env });
  const { version, python, sitePackages, landlock } = await findInstallation(variables, env.TMPDIR || tmpdir(), {
    signal,
  });
  const options = { env: variables, cwd: '/', signal };
  const { stdout } = await promisify(execFile)(python, ['-B', '-c', PRINT_VERSIONS, ...LIBRARIES], options);
  const versions = stdout.split('\n');
  return {
    version,
    python,
    landlock,
    kubernetesCore: await collectionVersion(searchPath(variables.ANSIBLE_COLLECTIONS_PATH, sitePackages)),
    libraries: Object.fromEntries(LIBRARIES.map((name, index) => [name, versions[index] ?? ''])),
    hasLint: (variables.PATH ?? '').split(delimiter).some((directory) => existsSync(join(directory, 'ansible-lint'))),
  };
}

async function collectionVersion(path: string): Promise<string | undefined> {
  const directory = path
    .split(delimiter)
    .map((root) => join(root.replace(/\/ansible_collections\/?$/, ''), 'ansible_collections/kubernetes/core'))
    .find((candidate) => existsSync(candidate));
  if (!directory) return undefined;
  // One that was cloned rather than installed has no manifest.
  const manifest = await readFile(join(directory, 'MANIFEST.json'), 'utf8').then(parseJson, () => undefined);
  return textAt(manifest, 'collection_info', 'version') ?? 'of an unknown version';
}
