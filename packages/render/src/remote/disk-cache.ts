import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { listAt, textAt } from '@tenantry/model';
import type { Archive } from './archive.ts';
import { sha256Of } from './digest.ts';

const BYTES_KEPT = 2 ** 30;
/** The directory may hold someone else's files too, such as a repository's own `charts/`. */
const OWN_FILE = /^(?:[0-9a-f]{64}\.tgz|[0-9a-f]{32}\.json|[0-9a-f-]{36}\.tmp)$/;

export interface StoredArchive extends Archive {
  /** Every host that had a part in getting it. */
  hosts: readonly string[];
}

/** Archives by digest, and a note for each reference that says which one it came to. Processes can share it. */
export class DiskCache {
  constructor(private readonly directory: string) {}

  /** What is damaged counts as absent. */
  async read(key: string): Promise<StoredArchive | undefined> {
    try {
      const note: unknown = JSON.parse((await this.#use(`${key}.json`)).toString());
      const [digest = '', version] = [textAt(note, 'digest'), textAt(note, 'version')];
      const hosts = listAt(note, 'hosts').filter((host) => typeof host === 'string');
      if (!/^[0-9a-f]{64}$/.test(digest) || !version || hosts.length === 0) return undefined;
      const content = await this.#use(`${digest}.tgz`);
      return sha256Of(content) === digest ? { content, version, hosts } : undefined;
    } catch {
      return undefined;
    }
  }

  async write(key: string, { content, version, hosts }: StoredArchive): Promise<void> {
    const digest = sha256Of(content);
    await mkdir(this.directory, { recursive: true, mode: 0o700 });
    await this.#put(`${digest}.tgz`, content);
    await this.#put(`${key}.json`, JSON.stringify({ digest, version, hosts }));
    // Another process may be doing the same.
    await this.#trim().catch(() => undefined);
  }

  async #use(name: string): Promise<Buffer> {
    const [path, now] = [join(this.directory, name), new Date()];
    await utimes(path, now, now).catch(() => undefined);
    return readFile(path);
  }

  async #put(name: string, content: Buffer | string): Promise<void> {
    const draft = join(this.directory, `${randomUUID()}.tmp`);
    await writeFile(draft, content);
    await rename(draft, join(this.directory, name));
  }

  async #trim(): Promise<void> {
    const names = (await readdir(this.directory)).filter((name) => OWN_FILE.test(name));
    const paths = names.map((name) => join(this.directory, name));
    const files = await Promise.all(paths.map(async (path) => ({ path, stats: await stat(path) })));
    let total = 0;
    for (const { path, stats } of files.sort((left, right) => right.stats.mtimeMs - left.stats.mtimeMs)) {
      total += stats.size;
      if (total > BYTES_KEPT) await rm(path, { force: true });
    }
  }
}
