import { withoutStringData } from '@tenantry/apply';
import {
  counterpartOf,
  describeFieldPath,
  describeRef,
  isJsonObject,
  isNamespace,
  isSecret,
  type Json,
  keyOfObject,
  type KubeObject,
  listFirst,
  type Manifest,
  refOf,
  sameJson,
  valueAt,
  type ValuePath,
  warningAt,
} from '@tenantry/model';
import type { ResolvedUnit } from '../../resolved/resolved-unit.ts';

const FIELDS_NAMED = 6;

type Side = Json | undefined;

/** A release as the base branch renders it with no cluster, and as it is deployed. What differs comes of `lookup`. */
export interface LookedUp {
  base: ResolvedUnit;
  deployed: { objects: readonly KubeObject[]; hooks: readonly KubeObject[] };
}

interface Unknown {
  fields: string[];
  /** The deployed texts, which the preview must not show. */
  texts: string[];
}

/** In a preview, gives what came of `lookup` the value that is deployed, unless the change touches it. */
export function withUnknownFields(resolved: ResolvedUnit, { base, deployed }: LookedUp): ResolvedUnit {
  const { unit, helm, manifests = [], diagnostics } = resolved;
  const unknown: Unknown = { fields: [], texts: [] };
  const outside = new Set(base.helm?.outside);

  function mergeAll(
    proposed: readonly Manifest[],
    earlier: readonly Manifest[],
    recorded: readonly KubeObject[],
  ): Manifest[] {
    const [next, old] = [proposed, earlier].map(
      (list) => new Map(list.map((each) => [keyOfObject(each.object), each])),
    );
    const known = new Map(recorded.map((object) => placed(object, old, base.helm?.namespace)));
    return [...new Set([...(next?.keys() ?? []), ...known.keys()])].flatMap((key) => {
      const manifest = next?.get(key);
      const [after, before] = [manifest, old?.get(key)].map((each) => each && withoutStringData(each.object));
      const was = known.get(key);
      const object = after ?? was;
      if (!object || outside.has(key) || isNamespace(object)) return manifest ?? [];
      const note = (path: ValuePath, texts: string[]): void => {
        unknown.fields.push([describeRef(refOf(object)), describeFieldPath(path)].filter(Boolean).join(' '));
        unknown.texts.push(...(isSecret(object) ? [] : texts));
      };
      const merged = merge(after, before, was && withSettingsOf(before, was), [], note) as KubeObject | undefined;
      if (sameJson(merged, after)) return manifest ?? [];
      return merged ? { source: unit.source, ...manifest, object: merged } : [];
    });
  }

  const objects = mergeAll(manifests, base.manifests ?? [], deployed.objects);
  // A hook with a random name is a new one in each render.
  const isNamedAtRandom = base.secondRender?.hooks.some(({ object }) =>
    base.helm?.hooks.every((hook) => keyOfObject(hook.object) !== keyOfObject(object)),
  );
  const proposed = helm?.hooks ?? [];
  const hooks = isNamedAtRandom ? proposed : mergeAll(proposed, base.helm?.hooks ?? [], deployed.hooks);
  const masked = { ...resolved, secrets: [...resolved.secrets, ...unknown.texts] };
  const withheld = diagnostics.find(({ code }) => code === 'lookup-withheld');
  if (!helm || !withheld || unknown.fields.length === 0) return masked;

  const message = `lookup finds nothing in a preview, so it cannot know ${listFirst(unknown.fields, FIELDS_NAMED)}`;
  return {
    ...masked,
    manifests: objects,
    helm: { ...helm, hooks },
    diagnostics: diagnostics.map((each) => (each === withheld ? warningAt(each, each.code, message) : each)),
  };
}

function merge(
  after: Side,
  before: Side,
  deployed: Side,
  path: ValuePath,
  note: (path: ValuePath, texts: string[]) => void,
): Side {
  if (sameJson(before, deployed)) return after;
  if (isJsonObject(before) && isJsonObject(deployed)) {
    const keys = new Set([before, deployed, isJsonObject(after) ? after : {}].flatMap(Object.keys));
    const entries = Array.from(keys, (key) => {
      const value = merge(valueAt(after, key), valueAt(before, key), valueAt(deployed, key), [...path, key], note);
      return [key, value] as const;
    });
    return isJsonObject(after) ? Object.fromEntries(entries.filter(([, value]) => value !== undefined)) : after;
  }
  if (Array.isArray(before) && Array.isArray(deployed) && before.length === deployed.length) {
    const merged = new Map<Side, Side>();
    for (const [index, item] of before.entries()) {
      const proposed = counterpartOf(item, index, after);
      merged.set(proposed, merge(proposed, item, deployed[index], [...path, index], note));
    }
    return Array.isArray(after) ? after.map((item) => merged.get(item) ?? item) : after;
  }
  const shown = new Set(linesIn(before));
  note(
    path,
    linesIn(deployed).filter((line) => !shown.has(line)),
  );
  if (sameJson(after, before)) return deployed;
  const areTexts = typeof after === 'string' && typeof before === 'string' && typeof deployed === 'string';
  return areTexts ? mergeLines(after, before, deployed) : after;
}

function mergeLines(after: string, before: string, deployed: string): string {
  const [old, known] = [before.split('\n'), deployed.split('\n')];
  if (old.length !== known.length) return after;
  const replaced = new Map(old.flatMap((line, index) => (line === known[index] ? [] : [[line, known[index]]])));
  return after
    .split('\n')
    .map((line) => replaced.get(line) ?? line)
    .join('\n');
}

function linesIn(value: Side): string[] {
  if (typeof value === 'string') return value.split('\n');
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(linesIn) : [];
}

/** In a record of Helm's own, an object may lack its namespace. */
function placed(
  recorded: KubeObject,
  rendered: ReadonlyMap<string, unknown> | undefined,
  namespace = '',
): [string, KubeObject] {
  const inRelease = { ...recorded, metadata: { namespace, ...recorded.metadata } };
  const object = withoutStringData(rendered?.has(keyOfObject(inRelease)) ? inRelease : recorded);
  return [keyOfObject(object), object];
}

/** Helm's record leaves out Tenantry's own annotations and labels, and maps that are then empty. */
function withSettingsOf(rendered: KubeObject | undefined, recorded: KubeObject): KubeObject {
  const [labels, annotations] = (['labels', 'annotations'] as const).map((field) => {
    const map = rendered?.metadata[field];
    const ours = Object.entries(map ?? {}).filter(([key]) => key.startsWith('tenantry.dev/'));
    return map ? { ...recorded.metadata[field], ...Object.fromEntries(ours) } : (recorded.metadata[field] ?? map);
  });
  return { ...recorded, metadata: { ...recorded.metadata, labels, annotations } };
}
