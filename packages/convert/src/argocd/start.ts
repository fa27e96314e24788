import { posix } from 'node:path';
import { childOf } from '@tenantry/catalog';
import { startOf } from '@tenantry/model';
import { Findings } from '../findings.ts';
import type { Source } from '../source.ts';
import { IN_CLUSTER } from './clusters.ts';
import { type Found, normalized } from './definitions.ts';
import type { ArgoContext } from './part.ts';
import { readPath } from './sources.ts';

/** A directory with definitions that no Application has led to. */
export interface Start {
  path: string;
  definitions: Found[];
  /** The Application that would deploy it. */
  application: Found;
  /** It has more than definitions. */
  hasObjects: boolean;
}

/** Reads a directory as an Application would. Its subdirectories count only if it has no definition of its own. */
export async function startsAt(context: ArgoContext, path: string): Promise<Start[]> {
  const { source } = context;
  const name = normalized(posix.basename(path)) || 'root';
  const location = startOf(source.kustomizationIn(path) ?? path);
  const fields = { path };
  const object = {
    metadata: { name },
    spec: { source: fields, destination: { server: IN_CLUSTER.server, namespace: 'argocd' } },
  };
  const document = { value: object, source: location, locate: () => location };
  const from = { origin: { kind: 'directory', name, document }, application: object, at: [], fields };
  const findings = new Findings();
  const { parts, definitions } = await readPath({ ...context, source: source.fork(), findings, later: [] }, from, path);
  const isKustomization = source.kustomizationIn(path) !== undefined;
  const isUnbuilt =
    isKustomization && definitions.length === 0 && parts.some(({ spec, objects }) => spec.kustomize && !objects);
  if (isUnbuilt && (await mentionsArgo(source, path)))
    findings.edit(
      from.origin,
      [],
      'it does not build, so its Applications were not converted; see what "kustomize build" says',
    );
  // Of what is only looked through, just that is reported which may hide definitions.
  const edits = isKustomization && !isUnbuilt ? [] : findings.edits;
  const origin = edits.length > 0 ? context.findings.define('directory', name, document) : from.origin;
  for (const { at, message } of edits) context.findings.edit(origin, at, message);
  if (definitions.length > 0)
    return [{ path, definitions, application: { object, document }, hasObjects: parts.length > 0 }];
  if (isUnbuilt || source.has(childOf(path, 'Chart.yaml'))) return [];

  const starts: Start[] = [];
  for (const child of source.layout.namesIn(path).filter((each) => !each.startsWith('.')))
    if (source.isDirectory(childOf(path, child))) starts.push(...(await startsAt(context, childOf(path, child))));
  return starts;
}

async function mentionsArgo(source: Source, directory: string): Promise<boolean> {
  for (const file of source.filesIn(directory).filter((each) => /\.ya?ml$/.test(each)))
    if ((await source.text(file))?.includes('argoproj.io/v1alpha1')) return true;
  return false;
}
