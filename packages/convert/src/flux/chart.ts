import { posix } from 'node:path';
import { isExactVersion, type Json, listAt, textAt, type ValuePath } from '@tenantry/model';
import type { Context } from '../model.ts';
import { otherRepository } from '../other-repository.ts';
import { chartAt, repoOf } from '../remote-chart.ts';
import { type Definition, keyAt, namespaceOf, specAt } from './objects.ts';
import type { Walk } from './walk.ts';

export interface Chart {
  chart: Json;
  valuesFiles: string[];
  /** The sources that it is from. What they need, it needs. */
  sources: Definition[];
}

/** A HelmRelease's chart, or nothing if there is none to name. */
export function chartOf(context: Context, walk: Walk, release: Definition): Chart | undefined {
  const reference = specAt(release, 'chartRef');
  if (reference === undefined) return fromTemplate(context, walk, release, release, ['chart', 'spec']);
  const source = sourceAt(context, walk, release, keyAt(release, reference));
  if (source?.object.kind === 'OCIRepository') return fromRegistry(context, release, source);
  const found = source?.object.kind === 'HelmChart' ? fromTemplate(context, walk, release, source, []) : undefined;
  if (source && source.object.kind !== 'HelmChart')
    otherRepository(context.findings, release.origin, ['spec', 'chartRef']);
  return found && source && { ...found, sources: [source, ...found.sources] };
}

function sourceAt(
  { findings }: Context,
  { definitions }: Walk,
  release: Definition,
  key: string,
): Definition | undefined {
  const source = definitions.get(key);
  if (!source)
    findings.edit(
      release.origin,
      [],
      `no Kustomization here applies its source ${key}, so it was not converted; add that, and convert again`,
    );
  return source;
}

/** `holder` has the fields of a HelmChart at `path` of its spec. */
function fromTemplate(
  context: Context,
  walk: Walk,
  release: Definition,
  holder: Definition,
  path: ValuePath,
): Chart | undefined {
  const { findings } = context;
  const spec = specAt(holder, ...path);
  const [name, key] = [textAt(spec, 'chart') ?? '', keyAt(holder, specAt(holder, ...path, 'sourceRef'))];
  const files = [textAt(spec, 'valuesFile'), ...listAt(spec, 'valuesFiles').map((file) => textAt(file))].filter(
    (file) => file !== undefined,
  );
  const filesAt = holder.origin.document.locate(['spec', ...path, 'valuesFiles']);
  const local = walk.sources.pathOf(key, name);
  if (local !== undefined) {
    const paths = files.flatMap((file) => walk.sources.pathOf(key, file) ?? []);
    const [defaults, ignoresMissing] = [
      posix.join(local, 'values.yaml'),
      specAt(holder, ...path, 'ignoreMissingValuesFiles') === true,
    ];
    if (paths.length > 0 && !paths.includes(defaults) && context.source.has(defaults))
      findings.edit(
        release.origin,
        filesAt,
        "in Flux these files replace the chart's values.yaml, and here they go over it; compare the objects",
      );
    const valuesFiles = paths.filter(
      (file, index) => (index > 0 || file !== defaults) && (!ignoresMissing || context.source.has(file)),
    );
    return { chart: local, valuesFiles, sources: [] };
  }

  const source = sourceAt(context, walk, release, key);
  if (source?.object.kind !== 'HelmRepository') {
    if (source) otherRepository(findings, release.origin, ['spec', ...path, 'sourceRef']);
    return undefined;
  }
  if (files.some((file) => posix.normalize(file) !== 'values.yaml'))
    findings.edit(
      release.origin,
      filesAt,
      'files within a remote chart cannot be named; copy them from it, and list them in valuesFiles',
    );
  const written = specAt(holder, ...path, 'version');
  const version = exact(
    context,
    release,
    holder,
    [...path, 'version'],
    typeof written === 'number' ? String(written) : (textAt(written) ?? '*'),
  );
  return { chart: chartAt(`${urlOf(context, source)}/${name}`, version), valuesFiles: [], sources: [source] };
}

function fromRegistry(context: Context, release: Definition, source: Definition): Chart {
  const [digest, range, tag] = ['digest', 'semver', 'tag'].map((field) => textAt(specAt(source, 'ref', field)));
  const message =
    "Flux adds the artifact's digest to the chart's version, so labels that show it change once; pods that have one restart";
  context.findings.note(release.origin, ['spec', 'chartRef'], message);
  // A tag cannot hold a `+`, so Helm writes `_`.
  const version =
    digest ??
    exact(context, release, source, ['ref', range ? 'semver' : 'tag'], range ?? tag?.replace('_', '+') ?? 'latest');
  return { chart: chartAt(urlOf(context, source), version), valuesFiles: [], sources: [source] };
}

/** Only the cluster or the repository knows what a range has come to mean. */
function exact(
  { findings }: Context,
  release: Definition,
  holder: Definition,
  path: ValuePath,
  written: string,
): string {
  const version = written.replace(/^=\s*/, '');
  if (isExactVersion(version)) return version;
  const command = `flux get helmrelease -n ${namespaceOf(release)} ${release.object.metadata.name}`;
  const at = holder.origin.document.locate(['spec', ...path]);
  for (const { origin } of new Set([release, holder]))
    findings.edit(origin, at, `"${written}" is no exact version; write the one that "${command}" shows`);
  return written;
}

function urlOf({ findings }: Context, source: Definition): string {
  return repoOf(findings, source.origin, ['spec', 'url'], textAt(specAt(source, 'url')) ?? '');
}
