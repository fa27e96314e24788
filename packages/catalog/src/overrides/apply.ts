import { posix } from 'node:path';
import {
  ciphertextPaths,
  type Diagnostic,
  didYouMean,
  digestOf,
  errorAt,
  isJsonObject,
  type JsonObject,
  memoized,
  type Unit,
  valueAt,
  type ValuePath,
  type YamlDocument,
} from '@tenantry/model';
import type { Definition } from '../files/definitions.ts';
import type { FoundFile } from '../files/discover.ts';
import { mergeOverride } from './merge.ts';

const ENCRYPTED = 'an override is never decrypted; put this value in an encrypted file of valuesFiles, or in a Secret';

/** The files, with the `overrides` of these settings merged over their definitions. */
export function withOverrides(files: readonly FoundFile[], settings: YamlDocument | undefined): readonly FoundFile[] {
  if (!settings || keysIn(settings).length === 0) return files;
  return files.map((file) => ({
    ...file,
    definitions: file.definitions.map((each) => overrideOf(each, settings)),
    ...(file.unreadable && { pathsInOverrides: pathsInOverrides(file, settings) }),
  }));
}

function pathsInOverrides(file: FoundFile, settings: YamlDocument): string[] {
  return keysIn(settings)
    .filter((key) => mayDefine(file, key))
    .flatMap((key): unknown[] => Object.values(valueAt(settings.value, 'overrides', key) ?? {}))
    .flatMap((value) =>
      typeof value === 'string' && value ? posix.join(posix.dirname(settings.source.file), value) : [],
    );
}

function mayDefine({ unreadable }: FoundFile, id: string): boolean {
  return unreadable?.names.some((name) => id.endsWith(`/${name}`)) ?? false;
}

/** The keys of `overrides` that name no definition in the platform's `files`. */
export function unknownOverrides(
  files: readonly FoundFile[],
  settings: YamlDocument | undefined,
  units: ReadonlyMap<string, Unit>,
): Diagnostic[] {
  if (!settings || keysIn(settings).length === 0) return [];
  const ids = new Set(files.flatMap(({ definitions }) => definitions.flatMap((each) => idOf(each) ?? [])));
  // The definition may be in an unreadable file, whose own error is the one to fix.
  return keysIn(settings)
    .filter((key) => !ids.has(key) && !files.some((file) => mayDefine(file, key)))
    .map((key) => {
      const message = `overrides names "${key}", which ${faultOf(key, ids, units.get(key))}`;
      return errorAt(settings.locate(['overrides', key]), 'unknown-override', message);
    });
}

function faultOf(key: string, ids: ReadonlySet<string>, unit: Unit | undefined): string {
  if (unit?.team) return `belongs to the team "${unit.team}"; only the platform's definitions can be overridden`;
  if (unit) return 'has no spec to merge over; for plain objects, use a Release with directory and patches';
  const name = key.slice(key.lastIndexOf('/') + 1);
  const alike = [...ids].find((id) => id.endsWith(`/${name}`));
  const advice = didYouMean(key, ids) || (alike ? `; did you mean "${alike}"?` : '');
  return `this instance does not define${advice || "; remove it, or write a unit's id or flavor/NAME"}`;
}

function keysIn({ value }: YamlDocument): string[] {
  const overrides = valueAt(value, 'overrides');
  // What is neither a map nor empty has an error of its own.
  return isJsonObject(overrides) ? Object.keys(overrides).filter((key) => typeof overrides[key] === 'object') : [];
}

function idOf({ type, manifest }: Definition): string | undefined {
  return type?.idOf?.(manifest.object.metadata);
}

function overrideOf(definition: Definition, settings: YamlDocument): Definition {
  const id = idOf(definition);
  const spec = id === undefined ? undefined : valueAt(settings.value, 'overrides', id);
  return id !== undefined && isJsonObject(spec) ? merged(settings, definition, id, spec) : definition;
}

const merged = memoized((settings: YamlDocument, shared: Definition, id: string, spec: JsonObject): Definition => {
  const { type, manifest } = shared;
  const object = { ...manifest.object, spec: mergeOverride(manifest.object.spec, spec, type?.valuesAt) };
  const inOverride: Definition['locate'] = (path) => settings.locate(['overrides', id, ...path]);
  const locate: Definition['locate'] = (path) =>
    path[0] === 'spec' && decides(spec, path.slice(1), object.spec) ? inOverride(path.slice(1)) : shared.locate(path);
  const errors = [
    ...(type?.check?.({ value: object, source: manifest.source, locate }) ?? []),
    ...ciphertextPaths(spec).map((path) => errorAt(inOverride(path), 'invalid-encryption', ENCRYPTED)),
  ];
  const isNew = ({ message }: Diagnostic): boolean => !shared.errors.some((known) => known.message === message);
  return {
    type,
    manifest: { ...manifest, object },
    locate,
    digest: digestOf(object),
    errors: [...shared.errors, ...errors.filter(isNew)],
    override: { shared, spec, locate: inOverride },
  };
});

/** Whether the override sets what is at `path`, or something that holds it, or has a part in the map that lacks it. */
function decides(override: JsonObject, path: ValuePath, result: JsonObject): boolean {
  const depth = path.findIndex((_, index) => !isJsonObject(valueAt(override, ...path.slice(0, index + 1))));
  if (depth < 0 || valueAt(override, ...path.slice(0, depth + 1)) !== undefined) return true;
  return depth > 0 && valueAt(result, ...path.slice(0, depth + 1)) === undefined;
}
