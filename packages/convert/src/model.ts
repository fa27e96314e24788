import type { JsonObject, SourceLocation, ValuePath } from '@tenantry/model';
import type { Renderer } from '@tenantry/render';
import type { Findings, Origin } from './findings.ts';
import type { Source } from './source.ts';

export interface Context {
  source: Source;
  findings: Findings;
  /** It has no network and no age key. */
  renderer: Renderer;
  /** The URL of the checkout's remote. */
  origin?: string;
}

/** `paths` are the directories that the other tool starts at, from the repository's root. */
export type Converter = (context: Context, paths: readonly string[]) => Promise<Cluster[]>;

/** One instance to write. */
export interface Cluster {
  name: string;
  applications: Application[];
  /** Further keys of its `tenantry.yaml`. */
  settings: JsonObject;
}

/** One Release to write. */
export interface Application {
  origin: Origin;
  name: string;
  namespace: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** `kustomize`, `directory`, `valuesFiles` and a `chart` that is no URL are paths from the repository's root. */
  spec: JsonObject;
  /** Parts of the origin's document, or of the one `in` another place, whose comments go along, and their places in the Release. */
  comments?: readonly { in?: SourceLocation; from: ValuePath; to: ValuePath }[];
}

export function idOf({ name, namespace }: Pick<Application, 'name' | 'namespace'>): string {
  return `release/${namespace}/${name}`;
}
