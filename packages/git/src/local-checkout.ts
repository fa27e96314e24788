import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { UsageError } from '@tenantry/model';
import { workTreeAround } from './identity.ts';

/**
 * A checkout's settings may name programs among its files, which a branch can change. A branch can also hold a whole
 * bare repository, with settings of its own.
 */
const NO_PROGRAMS = ['core.hooksPath=/dev/null', 'core.fsmonitor=', 'safe.bareRepository=explicit'];

/** The URL that a person's checkout was cloned from. */
export function originOf(directory: string): Promise<string | undefined> {
  return askGit(directory, ['remote', 'get-url', 'origin']);
}

/** What git ignores below a directory of a checkout, from there. A whole directory ends in `/`. */
export async function ignoredIn(directory: string): Promise<string[]> {
  const listed = await askGit(directory, [
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--directory',
  ]);
  if (listed === undefined && workTreeAround(resolve(directory)) !== undefined)
    throw new UsageError(
      `git cannot list the files that it ignores in "${directory}"; run "git status" there to see why`,
    );
  return listed?.split('\0').filter((path) => path !== '' && path !== './') ?? [];
}

/** The commit that git would take a name such as `HEAD~2` for. */
export function resolveInCheckout(directory: string, name: string): Promise<string | undefined> {
  return askGit(directory, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`]);
}

export function askGit(cwd: string, args: readonly string[]): Promise<string | undefined> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('TENANTRY_')));
  return new Promise((answer) => {
    execFile(
      'git',
      [...NO_PROGRAMS.flatMap((setting) => ['-c', setting]), ...args],
      { cwd, env, maxBuffer: Infinity },
      (error, stdout) => answer(error ? undefined : stdout.trim()),
    );
  });
}
