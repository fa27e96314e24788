import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeText, type Json, readYaml, textAt, UsageError } from '@tenantry/model';

export interface InstanceOptions {
  instance?: string;
  path?: string;
}

/** Which of a cluster's instances the user means. Undefined when it has none, and none was asked for. */
export function chooseInstance(present: readonly string[], { instance, path }: InstanceOptions): string | undefined {
  const asked = instance ?? (path === undefined ? undefined : requireNameIn(path));
  if (asked !== undefined) {
    if (present.includes(asked)) return asked;
    throw new UsageError(`the cluster has no instance "${asked}"; it has ${present.join(', ') || 'none'}`);
  }
  if (present.length <= 1) return present[0];

  const local = nameIn('.');
  if (local !== undefined && present.includes(local)) return local;
  throw new UsageError(`the cluster has several instances: ${present.join(', ')}; choose one with --instance`);
}

function requireNameIn(directory: string): string {
  const name = nameIn(directory);
  if (name === undefined) throw new UsageError(`${directory} holds no readable tenantry.yaml with a name`);
  return name;
}

function nameIn(directory: string): string | undefined {
  return textAt(settingsIn(directory), 'name');
}

/** A directory's `tenantry.yaml` as it is written, unchecked. */
export function settingsIn(directory: string): Json | undefined {
  const file = join(directory, 'tenantry.yaml');
  if (!existsSync(file)) return undefined;
  const { documents } = readYaml(decodeText(readFileSync(file)) ?? '', { file, duplicateKeys: 'error' });
  return documents[0]?.value;
}
