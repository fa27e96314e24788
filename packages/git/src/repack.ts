import { rmSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { ObjectReader } from './object-reader.ts';
import { packEntry, savePack } from './pack.ts';

/** isomorphic-git reads a pack into memory whole. */
const PACK_BYTES = 32 * 2 ** 20;

/** Copies the objects that are still of use into new packs, and deletes the files that were there before. */
export class Repack {
  readonly #copied = new Set<string>();
  readonly #written = new Set<string | undefined>();
  #entries: Buffer[] = [];
  #bytes = 0;

  private constructor(
    private readonly objects: ObjectReader,
    private readonly oldFiles: readonly string[],
  ) {}

  static async start(objects: ObjectReader): Promise<Repack> {
    const root = join(objects.gitdir, 'objects');
    const paths = await readdir(root, { recursive: true });
    const files = paths.filter((path) => basename(path) !== path).map((path) => join(root, path));
    return new Repack(objects, files);
  }

  /** Keeps `commits` without their files, and `snapshots` with as many as are here. */
  async keep(commits: Iterable<string>, snapshots: Iterable<string>): Promise<void> {
    for (const oid of commits) await this.#copy(oid);
    for (const oid of snapshots) {
      if (!this.objects.has(oid)) continue;
      await this.#copy(oid);
      await this.#copyTree((await this.objects.peel(oid)).tree);
    }
    await this.#save();
  }

  /** In one step, so that a reader that misses a file also finds that it must look again. */
  finish(): void {
    for (const path of this.oldFiles) {
      if (!this.#written.has(basename(path).replace(/\.\w+$/, ''))) rmSync(path, { force: true, recursive: true });
    }
    this.objects.repacked(this.#copied);
  }

  async #copyTree(tree: string): Promise<void> {
    if (!(await this.#copy(tree))) return;
    for (const { type, oid } of await this.objects.entries(tree)) {
      if (type === 'directory') await this.#copyTree(oid);
      else if (type !== 'submodule' && !this.#copied.has(oid)) await this.#copy(oid);
    }
  }

  async #copy(oid: string): Promise<boolean> {
    if (this.#copied.has(oid) || !this.objects.has(oid)) return false;
    this.#copied.add(oid);
    const entry = packEntry(await this.objects.object(oid));
    this.#entries.push(entry);
    this.#bytes += entry.length;
    if (this.#bytes > PACK_BYTES) await this.#save();
    return true;
  }

  async #save(): Promise<void> {
    this.#written.add(await savePack(this.objects.gitdir, this.#entries));
    [this.#entries, this.#bytes] = [[], 0];
  }
}
