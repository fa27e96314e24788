import { digestOf, keyOfObject, type KubeObject, objectKey } from '@tenantry/model';
import { fingerprintOf } from '../objects/managed-fields.ts';
import { type InventoryEntry, type UnitRecord, withKeys } from '../records/record.ts';
import { isKeptUp } from './find-drifted.ts';

/** An object that is not as its record has it. */
export interface Suspect {
  unit: string;
  key: string;
  /** Call once the unit has been planned. The object is then left alone until it changes again. */
  dismiss(): void;
}

interface Observed {
  /** Absent if the object has gone. */
  fingerprint?: string;
  /** Once others hold a field, their further edits change this and not the fingerprint. */
  version?: string;
  dismissed: boolean;
}

/** Compares what watches see with the records. It keeps an observation only of an object that differs from its record. */
export class Suspects {
  #expected = new Map<string, { unit: string; fingerprint: string | undefined }>();
  readonly #observed = new Map<string, Observed>();

  /** Call when no write is under way. Our own writes, whose events came before their records, are cleared here. */
  expect(records: readonly UnitRecord[]): void {
    this.#expected = new Map();
    for (const { id, applied, inventory } of records) {
      for (const { key, entry } of applied ? withKeys(inventory) : [])
        if (isKeptUp(entry)) this.#expected.set(key, { unit: id, fingerprint: entry.fingerprint });
    }
    for (const [key, { fingerprint }] of this.#observed) {
      const expected = this.#expected.get(key);
      if (!expected || expected.fingerprint === fingerprint) this.#observed.delete(key);
    }
  }

  see(object: KubeObject, gone: boolean): void {
    const key = keyOfObject(object);
    if (gone) {
      this.#note(key, {});
      return;
    }
    const fingerprint = fingerprintOf(object);
    if (fingerprint === this.#expected.get(key)?.fingerprint) {
      this.#observed.delete(key);
      return;
    }
    const { generation, resourceVersion, labels, annotations } = object.metadata;
    const version = digestOf([generation ?? resourceVersion, labels, annotations]).slice(0, 16);
    this.#note(key, { fingerprint, version });
  }

  seeAll(kind: string, objects: readonly KubeObject[]): void {
    const present = new Set(objects.map(keyOfObject));
    for (const object of objects) this.see(object, false);
    for (const key of this.#expected.keys()) if (key.startsWith(`${kind}/`) && !present.has(key)) this.#note(key, {});
  }

  /** Nothing has been seen of the object but what this entry says. */
  isAsExpected(entry: InventoryEntry): boolean {
    const key = objectKey(entry);
    const expected = this.#expected.get(key)?.fingerprint;
    return expected !== undefined && expected === entry.fingerprint && !this.#observed.has(key);
  }

  current(): Suspect[] {
    return [...this.#observed].flatMap(([key, observed]) => {
      const unit = this.#expected.get(key)?.unit;
      return unit && !observed.dismissed ? { unit, key, dismiss: () => void (observed.dismissed = true) } : [];
    });
  }

  #note(key: string, seen: Omit<Observed, 'dismissed'>): void {
    const known = this.#observed.get(key);
    if (!known || known.fingerprint !== seen.fingerprint || known.version !== seen.version)
      this.#observed.set(key, { ...seen, dismissed: false });
  }
}
