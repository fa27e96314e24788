import { groupBy, type JsonObject, sameJson, textAt, UsageError, valueAt } from '@tenantry/model';
import { accountFor } from '../fields.ts';
import type { Origin } from '../findings.ts';
import { type Application, type Cluster, type Context, idOf } from '../model.ts';
import { expandSet } from './application-set.ts';
import { convertApplication } from './application.ts';
import { clusterIn, IN_CLUSTER, instanceOf, type KnownCluster } from './clusters.ts';
import { type Found, isDefinition, nameOf, secretTypeOf } from './definitions.ts';
import { objectsIn } from './directory.ts';
import { PROJECT_FIELDS } from './fields.ts';
import { OwnRepository, pathAt } from './own-repository.ts';
import type { ArgoContext } from './part.ts';
import { reportProject } from './projects.ts';
import { reportSettings } from './settings.ts';
import { readPath, sourcesOf } from './sources.ts';
import { type Start, startsAt } from './start.ts';

/** Charts can make Applications without end. */
const MOST_APPLICATIONS = 20_000;

interface Converted {
  origin: Origin;
  application: JsonObject;
  releases: Application[];
}

/** Follows Applications and sets from where Argo CD starts. All `paths` belong to one Argo CD. */
export async function convertArgo(base: Context, paths: readonly string[]): Promise<Cluster[]> {
  const context: ArgoContext = { ...base, own: new OwnRepository(base), later: [] };
  const walk = new Walk(context);
  const starts: Start[] = [];
  for (const path of paths) starts.push(...(await startsAt(context, path)));
  if (starts.length === 0 && context.findings.edits.length === 0)
    throw new UsageError(
      `there is no Application or ApplicationSet in ${paths.join(', ')}; point --path at where Argo CD starts`,
    );
  await reportSettings(context);
  await walk.follow(starts.flatMap(({ definitions }) => definitions));

  // The Application that deploys the first directory is often made by hand, and is not in git.
  for (const { path, application, hasObjects } of starts) {
    const isDeployed = walk.converted.some((each) =>
      sourcesOf(each.origin, each.application).some(
        ({ fields }) => pathAt('.', textAt(fields, 'path') ?? '/none') === path,
      ),
    );
    if (hasObjects && !isDeployed) await walk.convertStart(application);
  }
  await reportUnreached(context, paths, walk.files);
  for (const { origin, application, releases } of walk.converted)
    if (releases.length > 0) reportProject(context.findings, origin, application, walk.projects);
  context.own.reportRevisions();
  for (const edit of context.later) await edit();
  return clustersOf(walk);
}

class Walk {
  readonly converted: Converted[] = [];
  readonly projects: Found[] = [];
  readonly clusters: KnownCluster[] = [];
  /** Those in which a definition was found. */
  readonly files = new Set<string>();
  readonly #sets: Found[] = [];
  readonly #seen = new Map<string, Found>();

  constructor(private readonly context: ArgoContext) {}

  /** Sets come last, as any Application may bring the clusters that they select among. */
  async follow(definitions: readonly Found[]): Promise<void> {
    for (const found of definitions) await this.#take(found);
    for (const set of this.#sets)
      for (const { faults, ...found } of await expandSet(this.context, set, this.clusters))
        await this.#take({ ...found, object: { ...found.object, kind: 'Application' } }, faults);
  }

  async convertStart(found: Found): Promise<void> {
    const origin = this.context.findings.define('directory', nameOf(found.object), found.document);
    const [from] = sourcesOf(origin, found.object);
    const path = textAt(from?.fields, 'path') ?? '.';
    const { parts } = from ? await readPath(this.context, from, path) : { parts: [] };
    this.context.findings.edit(
      origin,
      [],
      'no Application in these files deploys its other objects; see whether one in the cluster does, and to which namespace',
    );
    const releases = parts.map(({ spec, namespace = 'argocd' }) => ({ origin, name: origin.name, namespace, spec }));
    this.converted.push({ origin, application: found.object, releases });
  }

  /** `faults` is set for what a set has made. */
  async #take(found: Found, faults?: readonly string[]): Promise<void> {
    const { findings } = this.context;
    const { object, document } = found;
    const [kind = '', name] = [textAt(object, 'kind'), nameOf(object)];
    const key = [kind, textAt(object, 'metadata', 'namespace') ?? 'argocd', name].join('/');
    const earlier = this.#seen.get(key);
    this.files.add(document.source.file);
    if (earlier) {
      const message = `${earlier.document.source.file} defines it otherwise, and was converted; if each is for another Argo CD, convert them one by one`;
      if (!sameJson(earlier.object.spec, object.spec))
        findings.edit(findings.define(kind, name, document), [], message);
      return;
    }
    if (this.#seen.set(key, found).size > MOST_APPLICATIONS)
      throw new UsageError(`there are more than ${MOST_APPLICATIONS} Applications`);

    if (kind === 'ApplicationSet') this.#sets.push(found);
    else if (kind === 'Application') await this.#convert(found, faults);
    else if (kind === 'AppProject') {
      this.projects.push(found);
      accountFor(findings, findings.define(kind, name, document), ['spec'], object.spec, PROJECT_FIELDS);
    } else this.#readSecret(found);
  }

  async #convert({ object: application, document }: Found, faults?: readonly string[]): Promise<void> {
    const origin = this.context.findings.define('Application', nameOf(application), document);
    for (const fault of faults ?? []) this.context.findings.edit(origin, [], fault);
    // A set puts the cluster into each name. Without it, the clusters can share one Release.
    const instance = instanceOf(valueAt(application, 'spec', 'destination'), this.clusters);
    const name = faults ? origin.name.replace(new RegExp(`^${instance}-|-${instance}$`), '') : origin.name;
    const { releases, definitions } = await convertApplication(this.context, origin, application, name);
    this.converted.push({ origin, application, releases });
    for (const found of definitions) await this.#take(found);
  }

  #readSecret({ object, document }: Found): void {
    const { findings } = this.context;
    const origin = { kind: 'Secret', name: nameOf(object), document };
    const cluster = clusterIn(object);
    if (secretTypeOf(object) !== 'cluster') {
      findings.note(
        origin,
        [],
        "a repository's login is not copied; give that of a chart repository in TENANTRY_REGISTRY_CONFIG",
      );
      return;
    }
    if (cluster) this.clusters.push(cluster);
    if (cluster)
      findings.note(
        origin,
        [],
        "a cluster's login is not copied; give Tenantry a kubeconfig context with the instance's name",
      );
    else
      findings.edit(
        findings.define('Secret', origin.name, document),
        [],
        "the cluster's name and server cannot be read, so no set selects it; write them as plain text, and convert again",
      );
  }
}

async function reportUnreached(
  { source, findings }: ArgoContext,
  paths: readonly string[],
  reached: ReadonlySet<string>,
): Promise<void> {
  for (const file of new Set(paths.flatMap((path) => source.filesIn(path)))) {
    if (!/\.ya?ml$/.test(file) || !(await source.text(file))?.includes('argoproj.io/')) continue;
    for (const { object, document } of await objectsIn(source, file)) {
      if (reached.has(document.source.file) || !isDefinition(object)) continue;
      const origin = { kind: textAt(object, 'kind') ?? '', name: nameOf(object), document };
      findings.note(
        origin,
        [],
        'nothing leads to this definition, so it was not converted; add its directory to --path if it is in use',
      );
    }
  }
}

function clustersOf({ converted, clusters }: Walk): Cluster[] {
  const deploying = converted.filter(({ releases }) => releases.length > 0);
  const byInstance = groupBy(deploying, ({ application }) =>
    instanceOf(valueAt(application, 'spec', 'destination'), clusters),
  );
  if (byInstance.size === 0) return [{ name: IN_CLUSTER.name, applications: [], settings: {} }];
  return Array.from(byInstance, ([name, members]) => ({
    name,
    applications: withOwnNames(members.flatMap(({ releases }) => releases)),
    settings: {},
  }));
}

/** Several Applications may label one namespace alike. Any other name that is taken gets a number. */
function withOwnNames(releases: readonly Application[]): Application[] {
  const named = new Map<string, Application>();
  for (const release of releases) {
    if (release.name === 'namespace' && sameJson(named.get(idOf(release))?.spec, release.spec)) continue;
    let { name } = release;
    for (let count = 2; named.has(idOf({ ...release, name })); count++) name = `${release.name}-${count}`;
    const releaseName = release.spec.releaseName === name ? undefined : release.spec.releaseName;
    named.set(idOf({ ...release, name }), { ...release, name, spec: { ...release.spec, releaseName } });
  }
  return [...named.values()];
}
