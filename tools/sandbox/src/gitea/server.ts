import assert from 'node:assert';
import { chown, copyFile, link, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { toolPath } from '@tenantry/toolchain';
import { freePort } from '../ports.ts';
import { run } from '../run.ts';
import type { ServerHome } from '../server-home.ts';
import { giteaConfig } from './config.ts';

const nobody = { uid: 65534, gid: 65534 };

/** Starts Gitea with one administrator, and returns its URL. */
export async function startGiteaServer(home: ServerHome, admin: { name: string; password: string }): Promise<string> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const config = join(home.dir, 'app.ini');
  await writeFile(config, giteaConfig(home.dir, port));

  // Gitea refuses to run as root.
  const isRoot = process.getuid?.() === 0;
  const program = isRoot ? await handOverToNobody(home.dir, config) : toolPath('gitea');
  const options = {
    cwd: home.dir,
    env: { PATH: process.env.PATH, HOME: home.dir, GOGC: '400', GOMAXPROCS: process.env.GOMAXPROCS },
    ...(isRoot && nobody),
  };

  await home.start(program, ['web', '--config', config], options).waitUntil(async () => {
    assert.equal((await fetch(`${url}/api/v1/version`)).status, 200);
  });
  const account = ['--username', admin.name, '--password', admin.password, '--email', `${admin.name}@example.com`];
  await run(
    program,
    ['admin', 'user', 'create', '--config', config, '--admin', '--must-change-password=false', ...account],
    options,
  );
  return url;
}

/** Returns a path to Gitea inside `dir`, since the tool cache may lie where only root can go. */
async function handOverToNobody(dir: string, config: string): Promise<string> {
  const original = await realpath(toolPath('gitea'));
  const program = join(dir, 'gitea');
  await link(original, program).catch(() => copyFile(original, program));
  for (const path of [config, dir]) await chown(path, nobody.uid, nobody.gid);
  return program;
}
