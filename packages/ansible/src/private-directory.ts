import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, realpath } from 'node:fs/promises';
import { Socket } from 'node:net';
import { join } from 'node:path';

export interface PrivateDirectory {
  readonly path: string;
  remove(): Promise<void>;
}

/** Removes the directory when it reads a line. If its input just ends, we were killed, and our children need a moment. */
const JANITOR = 'read _ || sleep 2; rm -rf -- "$1" || { chmod -R u+rwx "$1"; rm -rf -- "$1"; }';

/** A directory for our user alone, which goes away even if this process is killed. */
export async function createPrivateDirectory(parent: string): Promise<PrivateDirectory> {
  await mkdir(parent, { recursive: true });
  // The name is short because ssh keeps sockets in it, whose paths end at about 100 bytes.
  const path = await realpath(await mkdtemp(join(parent, 'tenantry-')));
  const janitor = spawn('/bin/sh', ['-c', JANITOR, 'janitor', path], {
    env: { PATH: '/usr/bin:/bin' },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  await once(janitor, 'spawn');
  const ended = once(janitor, 'exit');
  janitor.stdin.on('error', () => undefined);
  janitor.unref();
  if (janitor.stdin instanceof Socket) janitor.stdin.unref();
  return {
    path,
    async remove() {
      janitor.ref();
      janitor.stdin.end('\n');
      await ended;
    },
  };
}
