import type { SourceLocation } from './diagnostic.ts';
import { isSecret, type KubeObject } from './object.ts';
import type { YamlDocument } from './yaml/read.ts';

export interface TemplateParameter {
  name: string;
  description: string;
  /** Empty when it has none. */
  value: string;
  /** Empty, or the generator that gives it a value when it has none. */
  generate: string;
  from: string;
  required: boolean;
  source: SourceLocation;
  /** Where a release gives it its `value`, and the Template's own. */
  assigned?: { source: SourceLocation; default: string };
}

/** An OpenShift Template. */
export interface Template {
  objects: readonly YamlDocument[];
  /** No two have one name. */
  parameters: readonly TemplateParameter[];
  labels: Readonly<Record<string, string>>;
  message: string;
  /** Of its file, from which a render worker reads it again. */
  written: string;
  source: SourceLocation;
}

/** The type of the Secret that keeps a release's generated parameters. Keys are only ever added to it. */
export const PARAMETERS_SECRET_TYPE = 'tenantry.dev/parameters';

export function isParametersSecret(object: KubeObject): boolean {
  return isSecret(object) && object.type === PARAMETERS_SECRET_TYPE;
}
