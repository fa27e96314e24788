import type { KubeClient, ListOptions, Resource } from '@tenantry/kube';
import type { KubeObject } from '@tenantry/model';
import { listIfServed } from '../records/store.ts';

interface Rules<T> {
  /** A change that leaves the value the same by this is no news. */
  isSame?: (before: T | undefined, after: T | undefined) => boolean;
  /** What `hasFlagged` asks of every value. */
  isFlagged?: (value: T) => boolean;
}

/** The objects of one kind, by name. A late event never replaces a newer answer. */
export class Collection<T> {
  /** What has been deleted keeps its version until the next list, so that a late event cannot bring it back. */
  readonly #entries = new Map<string, { version: number; value: T | undefined }>();
  readonly #flagged = new Set<string>();
  /** A pass asks for them many times between two changes. */
  #values: readonly T[] | undefined;
  /** The version of the last `load`, from which a watch can go on. */
  listedAt: string | undefined;

  constructor(
    readonly resource: Resource,
    readonly options: ListOptions,
    private readonly read: (object: KubeObject) => readonly [key: string, value: T] | undefined,
    private readonly rules: Rules<T> = {},
  ) {}

  /** It takes no scan, so it can be asked for each object. */
  get hasFlagged(): boolean {
    return this.#flagged.size > 0;
  }

  get(key: string): T | undefined {
    return this.#entries.get(key)?.value;
  }

  values(): readonly T[] {
    return (this.#values ??= Array.from(this.#entries.values(), ({ value }) => value).filter(
      (one) => one !== undefined,
    ));
  }

  /** Tells whether this was news. */
  set(key: string, resourceVersion: string | undefined, value: T | undefined): boolean {
    const version = Number(resourceVersion);
    if (version <= (this.#entries.get(key)?.version ?? -1)) return false;
    const isNews = !this.rules.isSame?.(this.get(key), value);
    this.#entries.set(key, { version, value });
    this.#values = undefined;
    if (value !== undefined && this.rules.isFlagged?.(value)) this.#flagged.add(key);
    else this.#flagged.delete(key);
    return isNews;
  }

  /** `lastVersion` is for a caller that knows a later one than was seen here. */
  delete(key: string, lastVersion = '0'): void {
    const version = Math.max(Number(lastVersion), this.#entries.get(key)?.version ?? 0);
    this.#entries.set(key, { version, value: undefined });
    this.#values = undefined;
    this.#flagged.delete(key);
  }

  observe(object: KubeObject, gone = false): boolean {
    const entry = this.read(object);
    return entry !== undefined && this.set(entry[0], object.metadata.resourceVersion, gone ? undefined : entry[1]);
  }

  replaceAll(objects: readonly KubeObject[]): void {
    // Read everything first: a half-filled collection would pass for records that do not exist.
    const entries = objects.map((object) => [object.metadata.resourceVersion, this.read(object)] as const);
    this.#entries.clear();
    this.#values = undefined;
    this.#flagged.clear();
    for (const [version, entry] of entries) if (entry) this.set(entry[0], version, entry[1]);
  }

  async load(client: KubeClient): Promise<void> {
    const before = new Map(this.#entries);
    const { items, resourceVersion } = await listIfServed(client, this.resource, this.options);
    // The watch does not repeat what it told while the list was on its way.
    const meanwhile = [...this.#entries].filter(([key, entry]) => before.get(key) !== entry);
    this.replaceAll(items);
    this.listedAt = resourceVersion;
    for (const [key, { version, value }] of meanwhile) this.set(key, String(version), value);
  }
}
