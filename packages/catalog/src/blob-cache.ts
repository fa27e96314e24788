import { type Diagnostic, sizeError, type Tree } from '@tenantry/model';

/** Enough for a branch and a few pull requests to take turns. */
const READS_KEPT = 4;

/** What was made of files, by blob id and path. It keeps only what the last few reads used. */
export class BlobCache<Value> {
  readonly #make: (bytes: Uint8Array, file: string) => Value | Promise<Value>;
  readonly #refuse: (tooLarge: Diagnostic) => Value;
  readonly #entries = new Map<string, { value: Value; usedAt: number }>();
  #reads = 0;

  constructor(
    make: (bytes: Uint8Array, file: string) => Value | Promise<Value>,
    refuse: (tooLarge: Diagnostic) => Value,
  ) {
    this.#refuse = refuse;
    this.#make = make;
  }

  async load(tree: Tree, file: string): Promise<Value> {
    const key = `${tree.files.get(file)?.oid ?? ''} ${file}`;
    const value = this.#entries.get(key)?.value ?? (await this.#read(tree, file));
    this.#entries.set(key, { value, usedAt: this.#reads });
    return value;
  }

  async #read(tree: Tree, file: string): Promise<Value> {
    const tooLarge = await sizeError(tree, file);
    return tooLarge ? this.#refuse(tooLarge) : this.#make(await tree.read(file), file);
  }

  endRead(): void {
    this.#reads++;
    for (const [key, { usedAt }] of this.#entries) {
      if (usedAt < this.#reads - READS_KEPT) this.#entries.delete(key);
    }
  }
}
