import { execFile } from 'node:child_process';
import { accessSync, constants, realpathSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import { type AnsibleRelease, messageOf, UnreachableError } from '@tenantry/model';
import { LANDLOCK } from './assets.ts';
import { searchPath, type Variables } from './environment.ts';
import { createPrivateDirectory } from './private-directory.ts';

/** ansible-core 2.19 changed templating, and roles that were written for the Operator SDK fail on it. */
const FIRST_CURRENT_MINOR = 19;

const RELEASES = {
  sdk: {
    needs: 'an ansible-core before 2.19, as the Operator SDK has',
    packages: "'ansible<12' kubernetes jsonpatch jmespath",
  },
  current: { needs: 'ansible-core 2.19 or later', packages: "'ansible>=12' kubernetes jsonpatch jmespath" },
} satisfies Record<AnsibleRelease, unknown>;

export interface Installation {
  version: string;
  python: string;
  /** A value for PATH on which this installation's programs are found, and not another's. */
  path: string;
  /** Where the `ansible` package keeps its collections. */
  sitePackages: string;
  /** Where that Python finds its modules. */
  pythonPath: string[];
  /** The kernel's Landlock ABI, or 0 if it has none for us. */
  landlock: number;
}

export function notInstalled(program: string): UnreachableError {
  const packages = program === 'ansible-lint' ? program : 'ansible kubernetes jsonpatch jmespath';
  return new UnreachableError(`${program} is not on PATH. Install it, for example with "pip install ${packages}".`);
}

export function releaseOf(version: string): AnsibleRelease {
  const [major = 0, minor = 0] = version.split('.').map((part) => parseInt(part));
  return major === 2 && minor < FIRST_CURRENT_MINOR ? 'sdk' : 'current';
}

/** The directories on PATH that have a program, each program once. */
export function directoriesWith(program: string, path = ''): string[] {
  const found = new Map<string, string>();
  for (const directory of path.split(delimiter).filter((each) => isAbsolute(each))) {
    try {
      accessSync(join(directory, program), constants.X_OK);
      const real = realpathSync(join(directory, program));
      if (!found.has(real)) found.set(real, directory);
    } catch {
      continue;
    }
  }
  return [...found.values()];
}

/**
 * The first Ansible on PATH that is of the release, or with none named the first of all.
 * What this starts sees no repository, so it needs no sandbox.
 */
export async function findInstallation(
  env: Variables,
  tempRoot: string,
  { release, signal }: { release?: AnsibleRelease; signal?: AbortSignal } = {},
): Promise<Installation> {
  const others: string[] = [];
  for (const [index, bin] of directoriesWith('ansible-playbook', env.PATH).entries()) {
    const path = searchPath(index > 0 ? bin : undefined, env.PATH);
    try {
      const found = await askVersion(bin, { ...env, PATH: path }, tempRoot, signal);
      if (!release || releaseOf(found.version) === release)
        return { ...found, path, ...(await askPython(found.python, env, signal)) };
      others.push(`has ${found.version}`);
    } catch (error) {
      if (!release || !(error instanceof UnreachableError)) throw error;
      others.push(`has one in ${bin} that does not start`);
    }
  }
  if (!release) throw notInstalled('ansible-playbook');
  const { needs, packages } = RELEASES[release];
  const venv = `~/ansible-${release}`;
  throw new UnreachableError(
    `"ansible: ${release}" needs ${needs}, and PATH ${others.join(' and ') || 'has none'}; run ` +
      `"python3 -m venv ${venv} && ${venv}/bin/pip install ${packages}", and add ${venv}/bin to the end of PATH`,
  );
}

async function askVersion(
  bin: string,
  env: Variables,
  tempRoot: string,
  signal: AbortSignal | undefined,
): Promise<Pick<Installation, 'version' | 'python' | 'sitePackages'>> {
  const home = await createPrivateDirectory(tempRoot);
  const options = { cwd: home.path, env: { ...env, HOME: home.path }, timeout: 120_000, signal };
  const { stdout } = await promisify(execFile)(join(bin, 'ansible-playbook'), ['--version'], options)
    .catch((cause: unknown) => {
      throw new UnreachableError(`Ansible does not start: ${messageOf(cause).trim().split('\n').at(-1) ?? ''}`);
    })
    .finally(() => home.remove());
  const version = /\[core ([^\]]+)\]/.exec(stdout)?.[1];
  const python = /python version = .* \((\/.+)\)$/m.exec(stdout)?.[1];
  const module = /python module location = (.+)$/m.exec(stdout)?.[1];
  if (!version || !python || !module) {
    throw new UnreachableError('The ansible-playbook on PATH is too old. Install a current ansible-core.');
  }
  return { version, python, sitePackages: dirname(module) };
}

async function askPython(
  python: string,
  env: Variables,
  signal: AbortSignal | undefined,
): Promise<Pick<Installation, 'pythonPath' | 'landlock'>> {
  const options = { cwd: '/', env, timeout: 120_000, signal };
  const ask = async (script: string): Promise<string> =>
    (await promisify(execFile)(python, ['-B', '-c', script], options)).stdout.trim();
  const [path, landlock] = await Promise.all([
    ask('import sys; print(*sys.path, sep="\\n")'),
    // A seccomp profile may answer with an error, or kill the process.
    ask(LANDLOCK).then(Number, () => 0),
  ]);
  return { pythonPath: path.split('\n'), landlock };
}
