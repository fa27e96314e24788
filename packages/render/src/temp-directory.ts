import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A private directory that lasts as long as `work`. Its path has no symlink, so it is the one that programs print. */
export async function inTempDirectory<T>(purpose: string, work: (path: string) => Promise<T>): Promise<T> {
  const path = await mkdtemp(join(tmpdir(), `tenantry-${purpose}-`));
  try {
    return await work(await realpath(path));
  } finally {
    await rm(path, { recursive: true, force: true });
  }
}
