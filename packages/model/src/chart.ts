import type { SourceLocation } from './diagnostic.ts';

/** A chart in an HTTP repository or an OCI registry. */
export interface ChartReference {
  /** An `https://`, `http://` or `oci://` URL, with no credentials and no slash at its end. */
  repo: string;
  name: string;
  /** An exact version, or a `sha256:` digest of an OCI manifest. */
  version: string;
}

export interface ChartPull {
  reference: ChartReference;
  /** For a dependency, the `charts` directory within the chart that it belongs in. */
  into?: string;
  source: SourceLocation;
}

interface ChartContent {
  digest: string;
  /** Maps each path within the chart to its path in the tree, with symlinks followed. */
  files: ReadonlyMap<string, string>;
  /** What is not in the tree. */
  pulls: readonly ChartPull[];
  /** The files of each pull, by path within the chart. Once they are here, `digest` covers them. */
  fetched?: readonly ReadonlyMap<string, Uint8Array>[];
}

export type ChartSource =
  { type: 'builtin' } | ({ type: 'directory'; path: string } & ChartContent) | ({ type: 'remote' } & ChartContent);

/** Where a revision gets its charts, and so where a preview of a change to it may. */
export interface ChartAccess {
  /** The platform's. */
  references: readonly ChartReference[];
  /** They open no host. */
  ofTeams: readonly ChartReference[];
  /** `host`, `host:port`, `*.domain` or, where the platform's are not known, `*`. */
  allowHosts: readonly string[];
}

/** Helm also takes a version with no patch number. */
export const EXACT_VERSION = /^v?\d+\.\d+(?:\.\d+)?(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?$/;

export function isExactVersion(version: string): boolean {
  return version.length <= 128 && EXACT_VERSION.test(version);
}

/** The versions within a range as Helm writes it, highest first. Undefined when that is no range. */
export async function versionsWithin(range: string, versions: readonly string[]): Promise<string[] | undefined> {
  const { default: semver } = await import('semver');
  const options = { loose: true, includePrerelease: /\w-\w/.test(range) };
  const exclusion = /!=\s*([^\s,]+)/g;
  const choices = range.split('||').map((choice) => ({
    wanted: choice.replace(exclusion, '').replaceAll(',', ' '),
    excluded: Array.from(choice.matchAll(exclusion), ([, version = '']) => version),
  }));
  if (choices.some(({ wanted }) => semver.validRange(wanted, options) === null)) return undefined;
  const full = (version: string): string => version.replace(/^v?\d+\.\d+(?![.\d])/, '$&.0');
  const isWithin = (version: string): boolean =>
    choices.some(
      ({ wanted, excluded }) =>
        semver.satisfies(version, wanted, options) && !excluded.some((one) => semver.satisfies(version, one, options)),
    );
  return versions
    .filter((version) => isWithin(full(version)))
    .sort((left, right) => semver.compareBuild(full(right), full(left), options));
}
