import { OWN_VERSION, relativePath } from '@tenantry/catalog';
import { type Json, type JsonObject, listAt } from '@tenantry/model';
import type { Application } from './model.ts';

const PATH_FIELDS = ['kustomize', 'directory', 'chart'];

/** The Release, for a file in `directory`. */
export function releaseOf({ name, namespace, labels, annotations, spec }: Application, directory: string): JsonObject {
  const metadata = { name, namespace, labels: unlessEmpty(labels), annotations: unlessEmpty(annotations) };
  return { apiVersion: OWN_VERSION, kind: 'Release', metadata, spec: withPathsFrom(directory, spec) };
}

export function withPathsFrom(directory: string, spec: JsonObject): JsonObject {
  const moved = (value: Json | undefined): Json | undefined => (isPath(value) ? pathFrom(directory, value) : value);
  const entries = Object.entries(spec).map(([key, value]) => {
    if (key === 'valuesFiles' && Array.isArray(value)) return [key, value.map(moved)];
    return [key, PATH_FIELDS.includes(key) ? moved(value) : value];
  });
  return Object.fromEntries(entries) as JsonObject;
}

/** The files and directories that a spec names. */
export function pathsIn(spec: JsonObject): string[] {
  return [...PATH_FIELDS.map((key) => spec[key]), ...listAt(spec, 'valuesFiles')].filter(isPath);
}

export function pathFrom(directory: string, path: string): string {
  const relative = relativePath(directory, path);
  return /^\.\.?(?:\/|$)/.test(relative) ? relative : `./${relative}`;
}

export function unlessEmpty<Value extends object>(value: Value | undefined): Value | undefined {
  return Object.values(value ?? {}).some((each) => each !== undefined) ? value : undefined;
}

function isPath(value: Json | undefined): value is string {
  return typeof value === 'string' && !value.includes('://');
}
