import { describePlace } from '@tenantry/catalog';
import { type Diagnostic, describeLocation, type Environment, groupBy, type Tree, UsageError } from '@tenantry/model';
import { createRenderer } from '@tenantry/render';
import { convertArgo } from './argocd/convert.ts';
import { isDefinition as isOfArgo } from './argocd/definitions.ts';
import { Findings } from './findings.ts';
import { convertFlux } from './flux/convert.ts';
import { isDefinition as isOfFlux } from './flux/objects.ts';
import { type Cluster, type Context, type Converter, idOf } from './model.ts';
import type { IsDropped } from './remove.ts';
import { renderInstance } from './render.ts';
import { layOut, type Repository, withEditsSuspended } from './repository.ts';
import { Source } from './source.ts';

const TOOLS = {
  flux: { run: convertFlux, isDefinition: isOfFlux },
  argocd: { run: convertArgo, isDefinition: isOfArgo },
} satisfies Record<string, { run: Converter; isDefinition: IsDropped }>;

export type Tool = keyof typeof TOOLS;

export interface ConvertOptions {
  tool: Tool;
  /** The directories that the tool starts at. */
  paths: readonly string[];
  /** The URL of the checkout's remote. */
  origin?: string;
  /** Only its `PATH` is used. */
  env: Environment;
}

export interface Conversion extends Repository {
  findings: Findings;
  releases: number;
  /** The source's files that no Release uses. */
  leftOut: string[];
  /** What `check` finds that is no Release's. */
  errors: Diagnostic[];
}

/** Makes a Tenantry repository in memory. It asks no cluster, fetches nothing and decrypts nothing. */
export async function convert(tree: Tree, { tool, paths, origin, env }: ConvertOptions): Promise<Conversion> {
  const source = new Source(tree);
  const renderer = createRenderer({ env: { PATH: env.PATH } });
  const context = { source, findings: new Findings(), renderer, origin };
  try {
    const clusters = await TOOLS[tool].run(context, await directoriesAt(source, paths));
    for (const [name, alike] of groupBy(clusters, (cluster) => cluster.name))
      if (alike.length > 1) throw new UsageError(`two clusters would be named "${name}"; convert them one by one`);

    const errors = await check(context, clusters, TOOLS[tool].isDefinition);
    const repository = await layOut(
      context,
      clusters.map((cluster) => withEditsSuspended(cluster, context.findings)),
    );
    const releases = new Set(clusters.flatMap(({ applications }) => applications.map(idOf))).size;
    const leftOut = [...tree.files.keys()].filter((file) => !repository.tree.files.has(file));
    return { ...repository, findings: context.findings, releases, leftOut, errors };
  } finally {
    await renderer.close();
  }
}

async function directoriesAt({ layout }: Source, paths: readonly string[]): Promise<string[]> {
  const directories = new Set<string>();
  for (const path of paths) {
    const place = await layout.resolve('.', path);
    if (place.type !== 'directory') throw new UsageError(`--path "${path}" ${describePlace(place)}`);
    directories.add(place.path);
  }
  return [...directories];
}

/** An error of `check` becomes an edit of the definition that its Release is from, unless that has one already. */
async function check(context: Context, clusters: readonly Cluster[], isDefinition: IsDropped): Promise<Diagnostic[]> {
  const { findings, renderer } = context;
  const { tree, instances } = await layOut(context, clusters);
  const others: Diagnostic[] = [];
  for (const [index, { applications }] of clusters.entries()) {
    const { units, errors } = await renderInstance(tree, instances[index] ?? '.', renderer);
    for (const { origin, ...application } of applications.filter((each) => findings.editsOf(each.origin).length === 0))
      for (const { file, message } of units.get(idOf(application))?.errors ?? [])
        findings.edit(origin, [], `"tenantry check" refuses ${file}: ${message}`);
    for (const { origin, ...application } of applications)
      for (const { kind, metadata } of units.get(idOf(application))?.objects?.filter(isDefinition) ?? [])
        findings.edit(
          origin,
          [],
          `its Release still holds the ${kind} ${metadata.name}, which only the other tool reads; move that to a plain file of its own, and convert again`,
        );
    const ofUnits = new Set(applications.flatMap((each) => units.get(idOf(each))?.errors.map(describeLocation) ?? []));
    others.push(...errors.filter((error) => !ofUnits.has(describeLocation(error))));
  }
  return others;
}
