import { Annotation, isJsonObject, type JsonObject, listAt, mapAt, valueAt, writeYaml } from '@tenantry/model';
import { accountFor } from '../fields.ts';
import type { Origin } from '../findings.ts';
import type { Application } from '../model.ts';
import { unlessEmpty } from '../release-file.ts';
import { type Found, normalized } from './definitions.ts';
import { APPLICATION_FIELDS } from './fields.ts';
import { ignoredBy, ignoringPatches } from './ignore-differences.ts';
import { type ArgoContext, destinationNamespaceOf, homeOf, type Part, scalarAt } from './part.ts';
import { readSource, sourcesOf } from './sources.ts';
import { policyOf, reportKeptChildren } from './sync-policy.ts';

/** The Releases that an Application becomes, and the definitions that it deploys. `name` is for the first Release. */
export async function convertApplication(
  context: ArgoContext,
  origin: Origin,
  application: JsonObject,
  name: string,
): Promise<{ releases: Application[]; definitions: Found[] }> {
  const { findings } = context;
  accountFor(findings, origin, ['spec'], application.spec, APPLICATION_FIELDS);
  const sources = sourcesOf(origin, application);
  if (sources.length === 0 && !valueAt(application, 'spec', 'sourceHydrator'))
    findings.edit(origin, ['spec'], 'it has no source');
  const [parts, definitions]: [Part[], Found[]] = [[], []];
  for (const from of sources) {
    const reading = await readSource(context, from);
    parts.push(...reading.parts);
    definitions.push(...reading.definitions);
  }
  if (definitions.some(({ object }) => object.kind === 'Application' || object.kind === 'ApplicationSet'))
    reportKeptChildren(findings, origin, application);
  if (parts.length === 0) {
    if (definitions.length === 0 && findings.editsOf(origin).length === 0)
      findings.note(origin, ['spec'], 'it deploys nothing, and got no Release');
    return { releases: [], definitions };
  }
  if (parts.length > 1)
    findings.note(
      origin,
      ['spec'],
      'it became several Releases, and waves and hooks order the objects of each by itself',
    );

  const { annotations, createNamespace } = policyOf(findings, origin, application);
  const ignored = ignoredBy(findings, origin, application);
  const releases = parts.map(({ suffix, spec, comments, objects, ...part }, index): Application => {
    const namespace = part.namespace ?? destinationNamespaceOf(application);
    const patches = unlessEmpty([...listAt(spec, 'patches'), ...ignoringPatches(ignored, namespace, objects)]);
    const isCreated = namespace === destinationNamespaceOf(application) ? createNamespace : undefined;
    return {
      origin,
      name: index === 0 ? name : normalized(`${name}-${suffix === name ? 'manifests' : suffix}`),
      namespace,
      labels: labelsOf(application),
      annotations,
      spec: { ...spec, patches, createNamespace: isCreated },
      comments,
    };
  });
  return {
    releases: [...releases, ...(createNamespace ? namespaceRelease(context, origin, application) : [])],
    definitions,
  };
}

/** Argo CD never deletes the namespace that it labels. */
function namespaceRelease({ source }: ArgoContext, origin: Origin, application: JsonObject): Application[] {
  const metadata = valueAt(application, 'spec', 'syncPolicy', 'managedNamespaceMetadata');
  if (!isJsonObject(metadata)) return [];
  const name = destinationNamespaceOf(application);
  const text = writeYaml({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name, labels: metadata.labels, annotations: metadata.annotations },
  });
  const directory = source.addDirectory(`${homeOf(source, 'namespaces')}/${normalized(name)}`, () => ({
    'namespace.yaml': text,
  }));
  return [
    {
      origin,
      name: 'namespace',
      namespace: name,
      annotations: { [Annotation.prune]: 'disabled' },
      spec: { directory },
    },
  ];
}

/** A rollout's waves can select by them. */
function labelsOf(application: JsonObject): Record<string, string> {
  const labels = mapAt(application, 'metadata', 'labels');
  const keys = Object.keys(labels).filter((key) => !/argoproj\.io\/|^app\.kubernetes\.io\/instance$/.test(key));
  return Object.fromEntries(keys.map((key) => [key, scalarAt(labels, key) ?? '']));
}
