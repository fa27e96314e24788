import { posix } from 'node:path';
import { isJsonObject, type Json, type JsonObject, type KubeObject, snakeCase, type WatchSpec } from '@tenantry/model';

/** As extra vars these beat every other setting, and choose the host, the connection and the program that runs. */
const STEERS_ANSIBLE = /^_*ansible_|^inventory_(hostname|hostname_short|dir|file)$/;
/** Ansible reads a map with such a key as a vaulted, trusted or otherwise typed value. */
const TYPE_MARKER = /^__ansible_/;

export interface ExtraVars {
  /** They beat `unsafeVars`. */
  vars: JsonObject;
  unsafeVars: JsonObject;
  /** Keys of the object that were left out. */
  ignored: string[];
}

/** The variables that an Ansible operator's role expects. */
export function extraVarsOf(object: KubeObject, watch: WatchSpec, finalizing: boolean): ExtraVars {
  const ignored = new Set<string>();
  const unless = (refused: RegExp, entries: Entry[]): Entry[] => {
    for (const [key] of entries) if (refused.test(key)) ignored.add(key);
    return entries.filter(([key]) => !refused.test(key));
  };
  const copy = (value: Json | undefined, entriesOf: (map: JsonObject) => Entry[]): Json => {
    if (Array.isArray(value)) return value.map((item) => copy(item, entriesOf));
    if (!isJsonObject(value)) return value ?? null;
    return Object.fromEntries(unless(TYPE_MARKER, entriesOf(value)).map(([key, item]) => [key, copy(item, entriesOf)]));
  };

  const whole = copy(object, Object.entries) as KubeObject;
  const spec = isJsonObject(whole.spec) ? whole.spec : {};
  const parameters = watch.snakeCaseParameters ? (copy(spec, snakeCasedEntries) as JsonObject) : spec;
  const wholeKey = `_${watch.group}_${watch.kind.toLowerCase()}`.replace(/[.-]/g, '_');
  const fromObject = {
    ...Object.fromEntries(unless(STEERS_ANSIBLE, Object.entries(parameters))),
    ansible_operator_meta: { name: object.metadata.name, namespace: object.metadata.namespace ?? '' },
    [wholeKey]: whole,
    [`${wholeKey}_spec`]: spec,
  };
  const fromWatch = { ...watch.vars, ...(finalizing && watch.finalizer?.vars) };
  return {
    vars: watch.markUnsafe ? fromWatch : { ...fromObject, ...fromWatch },
    unsafeVars: watch.markUnsafe ? fromObject : {},
    ignored: [...ignored],
  };
}

/** Where the Operator SDK has a run's inventory. Roles split this path to learn their own API version and kind. */
export function inventoryFileOf({ metadata }: KubeObject, { group, version, kind }: WatchSpec): string {
  const { namespace = '', name } = metadata;
  return posix.join('/tmp/ansible-operator/runner', group, version, kind, namespace, name, 'inventory/hosts');
}

type Entry = [string, Json | undefined];

/** Of keys that collide, one that is in snake case already wins, or else the last in code-unit order. */
function snakeCasedEntries(map: JsonObject): Entry[] {
  const entries = new Map<string, Json | undefined>();
  for (const key of Object.keys(map).sort()) {
    const name = snakeCase(key);
    const isTaken = name !== key && Object.hasOwn(map, name) && snakeCase(name) === name;
    if (!isTaken) entries.set(name, map[key]);
  }
  return [...entries];
}
