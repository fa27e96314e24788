import { execFileSync, type SpawnOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathWithTools, toolPath } from '@tenantry/toolchain';
import { freePort } from './ports.ts';
import { startProcess } from './process.ts';
import { createTempDirectory } from './temp-directory.ts';

const NOBODY = 65534;

export interface SandboxSshd {
  readonly port: number;
  readonly user: string;
  readonly url: string;
  readonly scpUrl: string;
  /** The path of a private key (`client`, `stranger`) or of a known_hosts file (`known`, `changed`). */
  readonly file: (name: string) => string;
  /** An environment for git, whose ssh has none of the machine's settings or keys. */
  env(files?: { key?: string; hosts?: string }): Record<string, string | undefined>;
  stop(): Promise<void>;
}

type Account = { user: string } & Pick<SpawnOptions, 'uid' | 'gid' | 'env'>;

/** A real sshd on loopback that serves one empty bare repository. */
export async function startSshd(): Promise<SandboxSshd> {
  const { path: home, remove } = await createTempDirectory('sshd');
  const at = (name: string): string => join(home, name);
  const port = await freePort();
  for (const key of ['host', 'client', 'stranger']) {
    execFileSync(toolPath('ssh-keygen'), ['-q', '-t', 'ed25519', '-N', '', '-f', at(key)]);
  }
  await writeFile(at('known'), `[127.0.0.1]:${port} ${await readFile(at('host.pub'), 'utf8')}`);
  await writeFile(at('changed'), `[127.0.0.1]:${port} ${await readFile(at('stranger.pub'), 'utf8')}`);
  execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', at('repo.git')]);

  const { user, ...account } = process.getuid?.() === 0 ? await privateAccount(home) : { user: userInfo().username };
  const settings = [
    `ListenAddress=127.0.0.1:${port}`,
    `HostKey=${at('host')}`,
    `AuthorizedKeysFile=${at('client.pub')}`,
    `SetEnv="PATH=${process.env.PATH ?? ''}"`,
    ...['PidFile=none', 'StrictModes=no', 'PermitUserRC=no', 'PerSourcePenalties=no'],
  ];
  const args = ['-D', '-e', '-f', '/dev/null', ...settings.flatMap((setting) => ['-o', setting])];
  const server = startProcess(toolPath('sshd'), args, { cwd: home, ...account });
  await server.waitUntil(() => server.output().includes('Server listening'));
  return {
    port,
    user,
    file: at,
    url: `ssh://${user}@127.0.0.1:${port}${at('repo.git')}`,
    scpUrl: `${user}@127.0.0.1:${at('repo.git')}`,
    env: ({ key = 'client', hosts = 'known' } = {}) => ({
      PATH: process.env.PATH,
      GIT_SSH_COMMAND: [
        `"${toolPath('ssh')}" -F /dev/null -p ${port} -o IdentitiesOnly=yes -i "${at(key)}"`,
        `-o GlobalKnownHostsFile=/dev/null -o UserKnownHostsFile="${at(hosts)}"`,
      ].join(' '),
    }),
    async stop() {
      await server.stop('SIGKILL');
      await remove();
    },
  };
}

/** As root, sshd needs a system account. As nobody it does not, but nobody has no shell: nss_wrapper gives it one. */
async function privateAccount(home: string): Promise<Account> {
  const library = pathWithTools()
    .split(delimiter)
    .map((bin) => join(bin, '../lib/libnss_wrapper.so'))
    .find((path) => existsSync(path));
  if (!library) throw new Error('nss_wrapper is not installed. Run "npm run toolchain".');
  const [passwd, group] = [join(home, 'passwd'), join(home, 'group')];
  await writeFile(passwd, `git:x:${NOBODY}:${NOBODY}::${home}:/bin/sh\n`);
  await writeFile(group, `git:x:${NOBODY}:\n`);
  execFileSync('chown', ['-R', `${NOBODY}:${NOBODY}`, home]);
  const env = { LD_PRELOAD: library, NSS_WRAPPER_PASSWD: passwd, NSS_WRAPPER_GROUP: group };
  return { user: 'git', uid: NOBODY, gid: NOBODY, env };
}
