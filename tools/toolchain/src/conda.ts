import { execFile } from 'node:child_process';
import { basename } from 'node:path';
import { promisify } from 'node:util';

const channelOptions = ['--override-channels', '--channel', 'conda-forge'];

export async function createCondaPrefix(installer: string, prefix: string, specs: readonly string[]): Promise<void> {
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, ...channelOptions, ...specs];
  // Python then compiles only the few of Ansible's thousands of modules that are used.
  if (basename(installer) === 'micromamba') args.push('--no-pyc');
  await promisify(execFile)(installer, args, { maxBuffer: Infinity });
}
