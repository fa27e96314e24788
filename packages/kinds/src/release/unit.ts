import type {
  ChartSource,
  KustomizeRelease,
  Manifest,
  SourceLocation,
  Template,
  Unit,
  ValueLayer,
} from '@tenantry/model';
import type { SourcedPatch } from '@tenantry/render';
import type { BuildVars } from './substitute/kustomization.ts';

/** One key of a Secret or ConfigMap in the release's namespace. */
export interface ValuesReference {
  kind: 'Secret' | 'ConfigMap';
  name: string;
  key: string;
  /** The key's text becomes the value at this path. Without one, it is a YAML map of values. */
  targetPath?: readonly string[];
  optional: boolean;
  source: SourceLocation;
}

export interface ChartRelease {
  type: 'chart';
  chart: ChartSource;
  releaseName: string;
  skipsCrds: boolean;
  /** One for each of `valuesFiles`, and last always `values`. Those of `valuesFrom` go in before the last. */
  layers: readonly ValueLayer[];
  valuesFrom: readonly ValuesReference[];
  /** Set when placeholders stand in for some values: `layers` again, with other placeholders. */
  secondRenderLayers?: readonly ValueLayer[];
  lookup?: boolean;
  hookTimeoutMs: number;
}

export interface KustomizationRelease extends KustomizeRelease {
  /** By path in the tree, the files that SOPS has encrypted, each without its metadata. */
  encrypted: ReadonlyMap<string, string>;
  /** With `substitute: true`. */
  vars: BuildVars | undefined;
}

export interface DirectoryRelease {
  type: 'directory';
  /** As they are written. With errors, this still holds every object that could be read. */
  manifests: readonly Manifest[];
  files: readonly string[];
}

export type ReleaseSource = ChartRelease | TemplateRelease | KustomizationRelease | DirectoryRelease;

export interface ReleaseUnit extends Unit {
  type: 'release';
  name: string;
  namespace: string;
  /** With errors, a release may have none. */
  from?: ReleaseSource;
  patches: readonly SourcedPatch[];
  createNamespace: boolean;
}

export type ChartReleaseUnit = ReleaseUnit & { from: ChartRelease };

export function isRelease(unit: Unit): unit is ReleaseUnit {
  return unit.type === 'release';
}

export function isChartRelease(unit: Unit): unit is ChartReleaseUnit {
  return isRelease(unit) && unit.from?.type === 'chart';
}

export interface TemplateRelease {
  type: 'template';
  /** With the release's values in its parameters. */
  template: Template;
}
