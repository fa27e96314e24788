import { groupBy, isJsonObject, type Json, type JsonObject, sameJson } from '@tenantry/model';
import { type Application, type Cluster, idOf } from './model.ts';

/** A Release that every cluster has. */
export interface Shared {
  common: Application;
  /** One for each cluster, in their order. */
  members: readonly Application[];
}

/** Fields that hold only what all clusters agree on. A null among values would also remove the chart's default. */
const MERGED_FIELDS = ['values', 'vars'];

/** Those whose metadata is the same everywhere, as only a spec can be overridden. */
export function sharedAmong(clusters: readonly Cluster[]): Shared[] {
  if (clusters.length < 2) return [];
  const metadataOf = ({ labels = {}, annotations = {} }: Application): Json => ({ labels, annotations });
  const isInEach = (members: readonly Application[]): boolean =>
    members.length === clusters.length &&
    members.every((member, index) => clusters[index]?.applications.includes(member));
  return [
    ...groupBy(
      clusters.flatMap(({ applications }) => applications),
      idOf,
    ).values(),
  ]
    .filter(
      (members) => isInEach(members) && members.every((each) => sameJson(metadataOf(each), metadataOf(members[0]))),
    )
    .map((members) => {
      const [first] = members;
      const agreed = MERGED_FIELDS.map((field) => [field, intersectionOf(members.map(({ spec }) => spec[field]))]);
      return { common: { ...first, spec: { ...first.spec, ...(Object.fromEntries(agreed) as JsonObject) } }, members };
    });
}

/** What must be merged over `common` to get `wanted`. */
export function overrideOf(common: JsonObject, wanted: JsonObject): JsonObject {
  const entries = Object.keys({ ...common, ...wanted }).flatMap((key): [string, Json][] => {
    const [shared, own] = [common[key], wanted[key]];
    if (own === undefined) return shared === undefined ? [] : [[key, null]];
    if (shared !== undefined && sameJson(shared, own)) return [];
    return [[key, isJsonObject(shared) && isJsonObject(own) ? overrideOf(shared, own) : own]];
  });
  return Object.fromEntries(entries);
}

function intersectionOf(values: readonly (Json | undefined)[]): Json | undefined {
  const [first] = values;
  if (values.every((value) => value !== undefined && sameJson(value, first))) return first;
  if (!isJsonObject(first) || !values.every(isJsonObject)) return undefined;
  const entries = Object.keys(first)
    .map((key) => [key, intersectionOf(values.map((value) => value[key]))] as const)
    .filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
