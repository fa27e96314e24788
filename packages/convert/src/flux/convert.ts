import { type Json, textAt, UsageError } from '@tenantry/model';
import { holdsStandIn } from '../ciphertext.ts';
import { accountFor } from '../fields.ts';
import { type Application, type Cluster, type Context, idOf } from '../model.ts';
import { otherRepository } from '../other-repository.ts';
import { unlessEmpty } from '../release-file.ts';
import { type IsDropped, removeDocuments } from '../remove.ts';
import { listConfined } from './accounts.ts';
import { clusterNamesOf, clustersAt } from './clusters.ts';
import { adviceFor, FIELDS } from './fields.ts';
import { type Candidates, chooseForms } from './forms.ts';
import { healthRulesOf } from './health.ts';
import { convertHelmRelease } from './helm-release.ts';
import { releaseNamespaceOf } from './kustomization.ts';
import { annotationsOf, isUnreconciled, listForced, listKeptChildren } from './marks.ts';
import { type Definition, isDefinition, isInstallation, keyOf, namespaceOf, specAt, type Sync } from './objects.ts';
import { addDependencies } from './order.ts';
import { References } from './references.ts';
import { instanceVarsOf, listWithheld, restoreMetadata } from './vars.ts';
import { Walk } from './walk.ts';
import { restored } from './withheld.ts';

export async function convertFlux(context: Context, paths: readonly string[]): Promise<Cluster[]> {
  const { source, findings } = context;
  const directories = paths.flatMap((path) => clustersAt(source, path));
  const names = clusterNamesOf(directories);
  const references = new References(source);
  const clusters: (Cluster & { candidates: Candidates })[] = [];
  const walks: Walk[] = [];
  for (const [index, directory] of directories.entries()) {
    const walk = new Walk(context, references);
    await walk.run(directory);
    if (walk.definitions.size + walk.objects.size === 0)
      throw new UsageError(
        `"${directory}" holds nothing that Flux would apply; --path is the directory that Flux starts at`,
      );
    await listUnconverted(context, walk);
    clusters.push({ name: names[index] ?? '', ...(await releasesOf(context, walk)) });
    walks.push(walk);
  }
  await removeDocuments(
    source,
    walks.flatMap(({ syncs }) => syncs.flatMap(({ files }) => files)),
    fluxOwnIn(walks),
  );
  await chooseForms(
    context,
    clusters.map(({ candidates }) => candidates),
  );
  for (const finding of [...findings.edits, ...findings.notes]) finding.message = restored(finding.message);
  return clusters;
}

/** A patch of Flux's controllers lacks their labels, so it is known by their kinds and names. */
function fluxOwnIn(walks: readonly Walk[]): IsDropped {
  const nameOf = (object: Json): string =>
    `${textAt(object, 'kind') ?? ''}/${textAt(object, 'metadata', 'name') ?? ''}`;
  const objects = walks.flatMap((walk) => Array.from(walk.objects.values(), ({ object }) => object));
  const installed = new Set(objects.filter(isInstallation).map(nameOf));
  for (const object of objects) if (!isInstallation(object)) installed.delete(nameOf(object));
  return (object) => isDefinition(object) || isInstallation(object) || installed.has(nameOf(object));
}

async function listUnconverted(context: Context, walk: Walk): Promise<void> {
  const { findings } = context;
  for (const definition of walk.definitions.values()) {
    const { origin, object } = definition;
    const fields = Object.hasOwn(FIELDS, object.kind) ? FIELDS[object.kind] : undefined;
    if (object.kind === 'GitRepository' && !walk.sources.isOwn(keyOf(definition)))
      otherRepository(findings, origin, ['spec', 'url']);
    else if (fields) accountFor(findings, origin, ['spec'], specAt(definition), fields);
    else findings.edit(origin, [], adviceFor(object.kind));
    if (isUnreconciled(definition) && ['Kustomization', 'HelmRelease'].includes(object.kind))
      findings.note(origin, ['metadata'], 'Flux does not keep it equal to git, so its Releases are suspended');
    if (object.kind !== 'HelmRelease' && holdsStandIn(object))
      findings.edit(
        origin,
        [],
        'a part of it is encrypted, and nothing is decrypted here; decrypt it, and convert again',
      );
  }
  for (const sync of walk.syncs) listForced(findings, sync);
  listKeptChildren(findings, walk.syncs);
  await listConfined(context, walk);
}

async function releasesOf(context: Context, walk: Walk): Promise<Omit<Cluster, 'name'> & { candidates: Candidates }> {
  const { findings } = context;
  const definitions = [...walk.definitions.values()];
  const helmReleases = definitions.filter(({ object }) => object.kind === 'HelmRelease');
  const vars = instanceVarsOf([...helmReleases, ...walk.syncs.flatMap(({ objects }) => objects)]);
  const releases = new Map<Definition, Application>();
  function freeName(definition: Definition, namespace: string, suffix: string): string {
    const taken = new Set(Array.from(releases.values(), idOf));
    const own = definition.object.metadata.name;
    const name = [own, `${own}-${suffix}`].find((each) => !taken.has(idOf({ name: each, namespace })));
    return name ?? `${namespaceOf(definition)}-${own}-${suffix}`;
  }

  for (const definition of helmReleases) {
    const nameIn = (namespace: string): string => freeName(definition, namespace, namespaceOf(definition));
    const release = await convertHelmRelease(context, walk, definition, { vars, nameIn });
    if (release) releases.set(definition, release);
  }
  const ofSyncs = new Map<Sync, Application>();
  for (const sync of walk.syncs.filter(({ objects, isPartial }) => objects.length > 0 || isPartial)) {
    const { definition } = sync;
    const namespace = releaseNamespaceOf(sync);
    const name = freeName(definition, namespace, 'resources');
    const comments = [{ from: ['spec', 'postBuild', 'substitute'], to: ['spec', 'vars'] }];
    const release = {
      origin: definition.origin,
      name,
      namespace,
      annotations: annotationsOf(definition),
      spec: {},
      comments,
    };
    const applied = sync.objects.map(({ object }) => object);
    listWithheld(findings, definition.origin, [applied, specAt(definition, 'commonMetadata') ?? null]);
    releases.set(definition, release);
    ofSyncs.set(sync, release);
  }
  for (const release of releases.values()) restoreMetadata(findings, release);
  addDependencies(findings, walk, releases);
  const settings = { vars: unlessEmpty(vars), health: unlessEmpty(healthRulesOf(findings, definitions)) };
  return { applications: [...releases.values()], settings, candidates: { vars, releases: ofSyncs } };
}
