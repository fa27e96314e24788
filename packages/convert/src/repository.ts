import { posix } from 'node:path';
import { childOf } from '@tenantry/catalog';
import { Annotation, decodeText, describeLocation, type JsonObject, type Tree } from '@tenantry/model';
import { oneLine } from '@tenantry/report';
import type { Findings } from './findings.ts';
import { overrideOf, type Shared, sharedAmong } from './fleet.ts';
import { type Application, type Cluster, type Context, idOf } from './model.ts';
import { pathFrom, pathsIn, releaseOf, unlessEmpty, withPathsFrom } from './release-file.ts';
import { fileNameOf, type Source } from './source.ts';
import { usedFiles } from './used-files.ts';
import { type Comments, headCommentOf, writeWithComments } from './yaml-text.ts';

/** A file of one of these names would be taken for something else. */
const RESERVED_NAMES = ['tenantry', 'kustomization', 'watches'];

export interface Repository {
  tree: Tree;
  /** The directory of each cluster's `tenantry.yaml`, in their order. */
  instances: string[];
}

/** The kept files at their old paths, and beside them the instances and their Releases. */
export async function layOut(context: Context, clusters: readonly Cluster[]): Promise<Repository> {
  const { source, findings } = context;
  const applications = clusters.flatMap((cluster) => cluster.applications);
  const used = await usedFiles(source, applications);
  const out = source.fork();
  for (const file of source.filesIn('.')) if (!used.has(file)) out.remove(file);

  const usesRoot =
    out.kustomizationIn('.') !== undefined || applications.some(({ spec }) => pathsIn(spec).includes('.'));
  const isAtRoot = clusters.length === 1 && !usesRoot;
  const [own, common] = [
    out.freePath(isAtRoot ? 'releases' : out.isDirectory('clusters') ? 'instances' : 'clusters'),
    out.freePath('common'),
  ];
  const exclude = isAtRoot ? out.layout.namesIn('.').filter((name) => !name.startsWith('.')) : [];

  const shared = sharedAmong(clusters);
  for (const { common: application, members } of shared) {
    const todo = members.flatMap((member) => todoOf(member, findings));
    await writeRelease(source, out, common, application, [...new Set(todo)]);
  }
  const instances: string[] = [];
  for (const [index, cluster] of clusters.entries()) {
    const home = isAtRoot ? '.' : `${own}/${fileNameOf(cluster.name)}`;
    for (const application of cluster.applications.filter(
      (each) => !shared.some(({ members }) => members.includes(each)),
    ))
      await writeRelease(source, out, isAtRoot ? own : home, application, todoOf(application, findings));
    const { overrides, comments } = await overridesOf(source, shared, index, home);
    const settings = {
      name: cluster.name,
      include: shared.length > 0 ? [pathFrom(home, common)] : undefined,
      exclude: unlessEmpty(exclude.map((name) => name.replace(/[^\w .-]/g, '\\$&'))),
      ...cluster.settings,
      overrides: unlessEmpty(overrides),
    };
    out.write(childOf(home, 'tenantry.yaml'), writeWithComments(settings, comments));
    instances.push(home);
  }
  return { tree: out.layout.tree, instances };
}

/** What needs an edit must not be applied before it has had it. */
export function withEditsSuspended(cluster: Cluster, findings: Findings): Cluster {
  const applications = cluster.applications.map((each) =>
    findings.editsOf(each.origin).length > 0
      ? { ...each, annotations: { ...each.annotations, [Annotation.suspend]: 'true' } }
      : each,
  );
  return { ...cluster, applications };
}

function todoOf({ origin }: Application, findings: Findings): string[] {
  return findings.editsOf(origin).map(({ at, message }) => `# TODO ${oneLine(`${describeLocation(at)}: ${message}`)}`);
}

async function writeRelease(
  source: Source,
  out: Source,
  root: string,
  application: Application,
  todo: readonly string[],
): Promise<void> {
  const { name, namespace, origin } = application;

  const directory = posix.join(root, fileNameOf(namespace));
  const file = out.freePath(`${directory}/${fileNameOf(name)}${RESERVED_NAMES.includes(name) ? '_' : ''}.yaml`);
  const head = headCommentOf(await textOf(source, origin.document.source.file), origin.document.source.line);
  const ending = todo.length > 0 ? [`# Then remove ${Annotation.suspend}.`] : [];
  const body = writeWithComments(releaseOf(application, directory), await commentsOf(source, application));
  out.write(file, [...head, ...todo, ...ending, body].join('\n'));
}

async function overridesOf(
  source: Source,
  shared: readonly Shared[],
  index: number,
  home: string,
): Promise<{ overrides: JsonObject; comments: Comments[] }> {
  const [overrides, comments]: [JsonObject, Comments[]] = [{}, []];
  for (const { common, members } of shared) {
    const member = members[index] ?? common;
    const override = unlessEmpty(overrideOf(common.spec, member.spec));
    if (!override) continue;
    overrides[idOf(member)] = withPathsFrom(home, override);
    for (const each of await commentsOf(source, member))
      if (each.to[0] === 'spec') comments.push({ ...each, to: ['overrides', idOf(member), ...each.to.slice(1)] });
  }
  return { overrides, comments };
}

async function commentsOf(source: Source, { origin, comments = [] }: Application): Promise<Comments[]> {
  const found: Comments[] = [];
  for (const { in: { file, line } = origin.document.source, ...paths } of comments) {
    const text = await textOf(source, file);
    if (text.includes('#')) found.push({ text, line, ...paths });
  }
  return found;
}

/** As the user wrote it, since the conversion may have removed the document by now. */
async function textOf({ original }: Source, file: string): Promise<string> {
  return (original.files.has(file) && decodeText(await original.read(file))) || '';
}
