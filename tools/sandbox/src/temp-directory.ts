import { spawn } from 'node:child_process';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface TempDirectory {
  readonly path: string;
  readonly remove: () => Promise<void>;
}

/** Waits for our end of its input to close. The second try is for a server that was still writing at the first. */
const janitorScript = 'read _; rm -rf -- "$1" || { sleep 2; rm -rf -- "$1"; }';

/** A directory that goes away with this process at the latest, however it ends. */
export async function createTempDirectory(purpose: string): Promise<TempDirectory> {
  const path = await realpath(await mkdtemp(join(tmpdir(), `tenantry-${purpose}-`)));
  const janitor = spawn('/bin/sh', ['-c', janitorScript, 'sandbox', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  janitor.unref();
  if (janitor.stdin instanceof Socket) janitor.stdin.unref();
  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true, maxRetries: 5 });
      janitor.kill();
    },
  };
}
