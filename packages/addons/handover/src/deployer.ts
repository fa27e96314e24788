import { type Json, type JsonObject, type KubeObject, listAt, textAt, type TypeRef, valueAt } from '@tenantry/model';

/** A kind of resource by which Flux or Argo CD deploys objects. */
export interface Deployer {
  type: TypeRef;
  /** How messages name the kind. */
  title: string;
  /** The field managers under which its controller writes. */
  managers: readonly string[];
  /** The labels and annotations by which it finds its objects. */
  marks: readonly string[];
  /** The resource that the object's marks name, in words. Undefined if the object shows no trace of this kind. */
  holderOf(live: KubeObject): string | undefined;
  /** Of all resources of this kind, those that have the object. */
  ownersOf(live: KubeObject, all: readonly KubeObject[]): KubeObject[];
  /** What must end before the resource can be stopped. */
  busyCause(owner: KubeObject, now: number): string | undefined;
  /** Someone has told it to leave its objects alone, also when it is deleted. */
  isStopped(owner: KubeObject): boolean;
  /** It writes and deletes nothing until someone asks. */
  isIdle(owner: KubeObject): boolean;
  /** A merge patch after which it `isStopped`. */
  stopping(owner: KubeObject): JsonObject;
  /** The field that stops it, as `managedFields` spells it. */
  stopField: readonly string[];
  /** An annotation by which it leaves one of its objects alone, if it has one. */
  exemption?: readonly [key: string, value: string];
}

export function managersOf(live: KubeObject): string[] {
  return entriesOf(live).map((entry) => textAt(entry, 'manager') ?? '');
}

export function isSetBy(object: KubeObject, field: readonly string[], managers: readonly string[]): boolean {
  return entriesOf(object).some(
    (entry) => managers.includes(textAt(entry, 'manager') ?? '') && valueAt(entry, 'fieldsV1', ...field) !== undefined,
  );
}

function entriesOf(object: KubeObject): Json[] {
  return listAt(object, 'metadata', 'managedFields').filter((entry) => !valueAt(entry, 'subresource'));
}
