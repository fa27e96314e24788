import { createHash } from 'node:crypto';
import {
  isJsonObject,
  type Json,
  type JsonObject,
  listAt,
  LONGEST_RELEASE_NAME,
  parseDuration,
  sameJson,
  textAt,
  valueAt,
} from '@tenantry/model';
import type { Application, Context } from '../model.ts';
import { unlessEmpty } from '../release-file.ts';
import { patchesIn } from './build.ts';
import { chartOf } from './chart.ts';
import { annotationsOf, markPatchesOf } from './marks.ts';
import { type Definition, namespaceOf, specAt } from './objects.ts';
import { filesChangedByVars, type Values, valuesOf } from './values.ts';
import { isSubstituted, listWithheld, substitutionOf, type Vars, varsIn, withReferences } from './vars.ts';
import type { Walk } from './walk.ts';
import { escaped, withheldIn } from './withheld.ts';

const FLUX_CHARTS = ['flux2', 'flux2-sync', 'flux-operator', 'flux-instance'];
const COMMENTS = [
  { from: ['spec', 'values'], to: ['spec', 'values'] },
  { from: ['spec', 'valuesFrom'], to: ['spec', 'valuesFrom'] },
  { from: ['spec', 'chart', 'spec'], to: ['spec', 'chart'] },
  { from: ['spec', 'postRenderers', 0, 'kustomize', 'patches'], to: ['spec', 'patches'] },
  { from: ['metadata'], to: ['metadata'] },
];

/** `nameIn` gives a name that is free in a namespace. */
export async function convertHelmRelease(
  context: Context,
  walk: Walk,
  release: Definition,
  { vars, nameIn }: { vars: Vars; nameIn: (namespace: string) => string },
): Promise<Application | undefined> {
  const { findings } = context;
  const { origin, object } = release;
  const found = specAt(release, 'kubeConfig') ? undefined : chartOf(context, walk, release);
  if (!found) return undefined;
  for (const { at, message } of found.sources.flatMap((source) => findings.editsOf(source.origin)))
    if (!findings.editsOf(origin).some((known) => known.message === message)) findings.edit(origin, at, message);
  if (FLUX_CHARTS.includes(textAt(found.chart, 'name') ?? ''))
    findings.note(origin, [], 'this release installs Flux; remove it when all else has moved');

  const namespace = textAt(specAt(release, 'targetNamespace')) || namespaceOf(release);
  const name = nameIn(namespace);
  const from = await valuesOf(context, walk, release, namespace);
  const { values, valuesFiles, valuesFrom } = from;
  const patches = [
    ...listAt(specAt(release, 'postRenderers')).flatMap((renderer) => patchesIn(valueAt(renderer, 'kustomize'))),
    ...markPatchesOf(findings, release, 'driftDetection', 'ignore'),
  ];
  const head = {
    chart: found.chart,
    releaseName: releaseNameOf(release) === name ? undefined : releaseNameOf(release),
    createNamespace: specAt(release, 'install', 'createNamespace') === true || undefined,
    crds: crdsOf(context, release),
    hookTimeout: hookTimeoutOf(release),
    valuesFiles: unlessEmpty([...found.valuesFiles, ...valuesFiles]),
    valuesFrom: unlessEmpty(valuesFrom),
  };
  const tail = { values: isJsonObject(values) ? unlessEmpty(values) : values, patches: unlessEmpty(patches) };
  const spec = await withVars(context, release, { head, tail, from }, vars);
  spec.values &&= inOrderOf(valueAt(release.document.value, 'spec', 'values'), spec.values);
  const annotations = { ...ownMarks(object.metadata.annotations), ...annotationsOf(release) };
  return { origin, name, namespace, labels: ownMarks(object.metadata.labels), annotations, spec, comments: COMMENTS };
}

/** The spec, in which the values refer to vars where they did in Flux. Its `head` has Flux's results. */
async function withVars(
  context: Context,
  release: Definition,
  { head, tail, from }: { head: JsonObject; tail: JsonObject; from: Values },
  vars: Vars,
): Promise<JsonObject> {
  const { findings } = context;
  const holders = from.generated.map(({ holder }) => holder);
  listWithheld(findings, release.origin, [head, tail, holders.map(({ object }) => object)]);
  const written = valueAt(release.written, 'spec', 'values');
  const usesVars = !sameJson(written, specAt(release, 'values')) || holders.some(isSubstituted);
  if (!usesVars && withheldIn([head, tail]).length === 0) return { ...head, ...tail };

  const files = listAt(head, 'valuesFiles').flatMap((file) => textAt(file) ?? []);
  for (const file of await filesChangedByVars(context, files, from, varsIn([release, ...holders])))
    findings.edit(release.origin, [], `vars make other values of ${file} than in Flux; write those values out in it`);
  const values = tail.values && withReferences(['values'], written, tail.values, release);
  const content = [values ?? null, ...holders.map((holder) => holder.written)];
  return {
    ...escaped(head),
    ...substitutionOf([release, ...holders], content, vars),
    values,
    patches: escaped(tail.patches),
  };
}

/** As helm-controller derives and shortens it. */
function releaseNameOf(release: Definition): string {
  const [own, target] = [release.object.metadata.name, textAt(specAt(release, 'targetNamespace'))];
  const name = textAt(specAt(release, 'releaseName')) || (target ? `${target}-${own}` : own);
  if (name.length <= LONGEST_RELEASE_NAME) return name;
  return `${name.slice(0, 40)}-${createHash('sha256').update(name).digest('hex').slice(0, 12)}`;
}

function crdsOf({ findings }: Context, release: Definition): Json | undefined {
  const install =
    specAt(release, 'install', 'crds') ?? (specAt(release, 'install', 'skipCRDs') === true ? 'Skip' : 'Create');
  const upgrade = specAt(release, 'upgrade', 'crds') ?? 'Skip';
  if (install === 'Skip' && upgrade === 'Skip') return 'skip';
  if (upgrade !== 'CreateReplace')
    findings.note(
      release.origin,
      [],
      'the CRDs in a chart\'s crds/ are now kept up to date; "crds: skip" leaves them alone',
    );
  return undefined;
}

function hookTimeoutOf(release: Definition): string | undefined {
  const timeouts = [['timeout'], ['install', 'timeout'], ['upgrade', 'timeout']].flatMap(
    (path) => textAt(specAt(release, ...path)) ?? [],
  );
  return timeouts.sort((left, right) => (parseDuration(right) ?? 0) - (parseDuration(left) ?? 0))[0];
}

function ownMarks(marks: Readonly<Record<string, string>> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(marks).filter(([key]) => !/^[^/]*\.fluxcd\.io\//.test(key)));
}

/** Kustomize has sorted the keys. */
function inOrderOf(model: Json | undefined, value: Json): Json {
  if (Array.isArray(value)) return value.map((item, index) => inOrderOf(valueAt(model, index), item));
  if (!isJsonObject(value)) return value;
  const keys = Object.keys({ ...(isJsonObject(model) ? model : {}), ...value }).filter(
    (key) => valueAt(value, key) !== undefined,
  );
  return Object.fromEntries(keys.map((key) => [key, inOrderOf(valueAt(model, key), value[key] ?? null)]));
}
