import type { Suspect, UnitRecord } from '@tenantry/apply';
import { groupBy, groupKindOf, keyOfObject, type KubeObject, objectKey, type TypeRef } from '@tenantry/model';

type Link = Pick<Suspect, 'unit' | 'key'>;

/** Knows which units follow the data of which objects, and which of those anyone has written since they were checked. */
export class Followers {
  #linksByKey: ReadonlyMap<string, readonly Link[]> = new Map();
  readonly #touched = new Map<string, Suspect>();

  /** Gives the kinds to watch, by `groupKindOf`. */
  expect(records: readonly UnitRecord[]): Map<string, TypeRef> {
    const links = records.flatMap(({ id, applied, inventory }) =>
      (applied ? inventory : [])
        .flatMap((entry) => (entry.unwanted ? [] : (entry.follows?.objects ?? [])))
        .map((ref) => ({ unit: id, key: objectKey(ref), ref })),
    );
    // The object may have changed after the unit read it, while its events meant nothing to us.
    for (const link of links)
      if (!this.#linksByKey.get(link.key)?.some(({ unit }) => unit === link.unit)) this.#touch(link);
    this.#linksByKey = groupBy(links, ({ key }) => key);
    return new Map(links.map(({ ref }) => [groupKindOf(ref), ref]));
  }

  see(object: KubeObject): void {
    for (const link of this.#linksByKey.get(keyOfObject(object)) ?? []) this.#touch(link);
  }

  seeAll(_kind: string, objects: readonly KubeObject[]): void {
    for (const object of objects) this.see(object);
  }

  current(): Suspect[] {
    return [...this.#touched.values()];
  }

  #touch({ unit, key }: Link): void {
    const id = `${unit} ${key}`;
    // An event that comes during the check calls for another.
    const dismiss = (): void => {
      if (this.#touched.get(id) === suspect) this.#touched.delete(id);
    };
    const suspect: Suspect = { unit, key, dismiss };
    this.#touched.set(id, suspect);
  }
}
