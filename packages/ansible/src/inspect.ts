import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import { promisify } from 'node:util';
import type { AnsibleRelease, Environment } from '@tenantry/model';
import { collectionRoots, collectionVersion } from './collections.ts';
import { inheritedVariables } from './environment.ts';
import { directoriesWith, findInstallation } from './installation.ts';

const PRINT_LIBRARIES = `
from importlib.metadata import distributions
for found in distributions():
    print(found.metadata["Name"], found.version)`;

export interface AnsibleFacts {
  version: string;
  python: string;
  /** The version of a collection such as `kubernetes.core`, if it is installed. */
  collectionVersion: (name: string) => string | undefined;
  /** The versions of its Python's packages, by their names in lower case. */
  libraries: ReadonlyMap<string, string>;
  hasLint: boolean;
  /** The kernel's Landlock ABI, or 0. */
  landlock: number;
}

export function hasAnsible(env: Environment): boolean {
  return directoriesWith('ansible-playbook', env.PATH).length > 0;
}

/** What a run would find, before any requirements of its own. Rejects when there is no such Ansible that runs. */
export async function inspectAnsible(
  env: Environment,
  signal?: AbortSignal,
  release?: AnsibleRelease,
): Promise<AnsibleFacts> {
  const variables = inheritedVariables({ env });
  const found = await findInstallation(variables, env.TMPDIR || tmpdir(), { release, signal });
  const { version, python, landlock } = found;
  const options = { env: variables, cwd: '/', signal };
  const { stdout } = await promisify(execFile)(python, ['-B', '-c', PRINT_LIBRARIES], options);
  // Python imports the first of two.
  const libraries = Array.from(stdout.toLowerCase().matchAll(/^(\S+) (\S+)$/gm)).reverse();
  return {
    version,
    python,
    landlock,
    collectionVersion: (name) => collectionVersion(collectionRoots(variables, found), name),
    libraries: new Map(libraries.map(([, name = '', installed = '']) => [name, installed])),
    hasLint: directoriesWith('ansible-lint', variables.PATH).length > 0,
  };
}
