import type { Variables } from './environment.ts';
import type { Job } from './prepare.ts';
import type { RunRequest } from './types.ts';
import { encodeVars } from './vars.ts';

type Hosts = Pick<RunRequest, 'inventory' | 'localhostVars'>;

const DEFAULT_SSH_ARGS = '-C -o ControlMaster=auto -o ControlPersist=60s';

export async function inventoryArguments(job: Job, { inventory, localhostVars }: Hosts = {}): Promise<string[]> {
  const { workspace, installation, inherited } = job;
  if (inventory && 'path' in inventory) return ['--inventory', workspace.inProject(inventory.path)];
  // Without an extension, it is read as YAML or as INI.
  if (inventory) return ['--inventory', await workspace.write('inventory', inventory.text)];
  if (inherited.ANSIBLE_INVENTORY) return [];
  const localhost = {
    ansible_connection: 'local',
    ansible_python_interpreter: installation.python,
    ansible_pipelining: true,
  };
  const text = `{"all":{"hosts":{"localhost":${encodeVars(localhost, localhostVars)}}}}`;
  return ['--inventory', await workspace.write('inventory', text)];
}

/** ssh ignores HOME. Only a configuration of its own keeps it from our account's keys and known hosts. */
export async function sshVariables(job: Job, { sshKey, knownHosts }: RunRequest): Promise<Variables> {
  const { workspace, inherited } = job;
  // ssh refuses a key with Windows line ends, or without the last one.
  const key = sshKey && (await workspace.write('ssh-key', `${sshKey.replaceAll('\r\n', '\n').trim()}\n`));
  const settings = [
    `IdentityFile ${key ? `"${key}"` : 'none'}`,
    'IdentitiesOnly yes',
    'StrictHostKeyChecking yes',
    `UserKnownHostsFile "${await workspace.write('known-hosts', `${knownHosts ?? ''}\n`)}"`,
    ...(knownHosts ? ['GlobalKnownHostsFile /dev/null'] : []),
  ];
  const config = await workspace.write('ssh-config', `${settings.join('\n')}\n`);
  return {
    ANSIBLE_SSH_ARGS: `-F "${config}" ${inherited.ANSIBLE_SSH_ARGS ?? DEFAULT_SSH_ARGS}`,
    ANSIBLE_SSH_CONTROL_PATH_DIR: workspace.root,
    ...(key && { ANSIBLE_PRIVATE_KEY_FILE: key }),
    ...(knownHosts && { ANSIBLE_HOST_KEY_CHECKING: 'true', ANSIBLE_SSH_HOST_KEY_CHECKING: 'true' }),
  };
}
