import { compareText, isCrd, isJsonObject, isSecret, type KubeObject, objectKey, refOf, textAt } from '@tenantry/model';
import { type Addons, rulesFor } from '../contract/addons.ts';
import type { ObjectPlan } from '../contract/object-plan.ts';
import { specDigestOf } from '../objects/crds.ts';
import { isGeneratedSecret } from '../objects/data-loss.ts';
import { fingerprintOf } from '../objects/managed-fields.ts';
import { endingOf } from '../objects/run-once.ts';
import { isFromOtherTool } from '../plan/taken-over.ts';
import type { InventoryEntry } from '../records/record.ts';

/** A unit's inventory while it is applied. Nothing ever leaves it here: only pruning forgets an object. */
export class Inventory {
  readonly #entries: Map<string, InventoryEntry>;
  readonly #handedOver: Map<string, InventoryEntry>;
  readonly #wanted = new Set<string>();

  /** `handedOver` is what other units have recorded of objects that move to this one. */
  constructor(
    recorded: readonly InventoryEntry[],
    handedOver: readonly InventoryEntry[],
    private readonly addons: Addons,
  ) {
    this.#entries = new Map(recorded.map((entry) => [objectKey(entry), entry]));
    this.#handedOver = new Map(handedOver.map((entry) => [objectKey(entry), entry]));
  }

  add(entries: readonly InventoryEntry[]): void {
    for (const entry of entries) this.#entries.set(objectKey(entry), entry);
  }

  /** Records an object before it is written, so that a crash in between leaves no orphan. */
  expect(plan: ObjectPlan): void {
    const ref = refOf(plan.body);
    const key = objectKey(ref);
    const previous = this.#entries.get(key);
    this.#wanted.add(key);
    if (plan.step === 'skip' && !previous) return;

    const { unwanted, retiredAt, graceMs, confirmed, ...entry }: InventoryEntry = { ...previous, ...ref };
    if (isCrd(ref)) entry.defines = textAt(plan.body, 'spec', 'names', 'kind');
    // An update is planned unseen while its API does not answer.
    const uid = plan.live?.metadata.uid ?? (plan.change?.action === 'update' ? previous?.uid : undefined);
    const known = previous ?? this.#handedOver.get(key);
    if (plan.step !== 'skip') {
      // What we have no record of creating may hold more than git says, even if it bears our marks.
      const isKnown = known !== undefined && (known.uid ?? uid) === uid && !plan.change?.adopted;
      entry.adopted = (uid !== undefined && (!isKnown || known.adopted)) || undefined;
      if (isFromOtherTool(plan)) entry.fromOtherTool = true;
      if (entry.uid !== uid || plan.step === 'replace') entry.uid = undefined;
      // Two writes in one second leave the same fingerprint, so after a crash only this shows that it may differ.
      entry.digest = undefined;
    }
    this.#entries.set(key, entry);
    if (plan.step === 'keep' && plan.live) this.confirm(plan, plan.live);
  }

  confirm({ manifest, body, digest, overruled, fittedTo }: ObjectPlan, live: KubeObject): void {
    const ref = refOf(body);
    const key = objectKey(ref);
    this.#entries.set(key, {
      ...this.#entries.get(key),
      ...ref,
      uid: live.metadata.uid,
      digest,
      fingerprint: fingerprintOf(live),
      specDigest: isCrd(ref) ? specDigestOf(manifest.object) : undefined,
      ...endingOf(live),
      keys: isGeneratedSecret(body) && isJsonObject(body.data) ? Object.keys(body.data).sort() : undefined,
      follows: rulesFor(this.addons, ref, 'follows')[0]?.follows(manifest),
      overruled,
      fittedTo,
    });
  }

  /** Hands what the unit no longer has to pruning. */
  markUnwanted(): void {
    for (const [key, entry] of this.#entries) {
      if (!this.#wanted.has(key)) this.#entries.set(key, { ...entry, unwanted: true });
    }
  }

  entries(): InventoryEntry[] {
    return [...this.#entries].sort(([left], [right]) => compareText(left, right)).map(([, entry]) => entry);
  }
}

/** What an entry has beside the object's identity. A Secret has no digest. */
const ENTRY_BYTES = { uid: 45, fingerprint: 33, digest: 44 };

/** The least that an inventory of these objects takes in a record. */
export function inventoryBytesOf(objects: readonly KubeObject[]): number {
  const { uid, fingerprint, digest } = ENTRY_BYTES;
  const bytesOf = (object: KubeObject): number =>
    JSON.stringify(refOf(object)).length + 1 + uid + fingerprint + (isSecret(object) ? 0 : digest);
  return objects.reduce((sum, object) => sum + bytesOf(object), 0);
}
