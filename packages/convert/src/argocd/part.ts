import { type Json, type JsonObject, textAt, type ValuePath, valueAt } from '@tenantry/model';
import type { Origin } from '../findings.ts';
import type { Application, Context } from '../model.ts';
import { Source } from '../source.ts';
import { type Found, nameOf } from './definitions.ts';
import type { OwnRepository } from './own-repository.ts';

export interface ArgoContext extends Context {
  own: OwnRepository;
  /** Edits to the user's files. They come last, as several Applications may read the same ones. */
  later: (() => Promise<void> | void)[];
}

/** One source of an Application. */
export interface AppSource {
  origin: Origin;
  application: JsonObject;
  /** Its place in the Application. */
  at: ValuePath;
  fields: JsonObject;
}

/** What a source deploys, or some of that: one Release. */
export interface Part extends Pick<Application, 'spec' | 'comments'> {
  /** What tells it from the Application's other parts. */
  suffix: string;
  /** If it is not the destination's. */
  namespace?: string;
  /** Unknown for a chart that was not rendered, and for what does not build. */
  objects?: JsonObject[];
}

export interface Reading {
  parts: Part[];
  definitions: Found[];
}

export const NOTHING: Reading = { parts: [], definitions: [] };

export function destinationNamespaceOf(application: Json): string {
  return textAt(application, 'spec', 'destination', 'namespace') || 'default';
}

/** A top directory for new files. It is none of the user's, whose Applications would otherwise deploy them too. */
export function homeOf({ original }: Source, wanted: string): string {
  return new Source(original).freePath(wanted);
}

/** YAML reads `1.2` and `true` as no text. */
export function scalarAt(root: Json | undefined, ...path: ValuePath): string | undefined {
  const value = valueAt(root, ...path);
  return value === undefined || typeof value === 'object' ? undefined : String(value);
}

/** Puts in Argo CD's build environment. As there, any other variable is empty, and `$$` is a dollar sign. */
export function withEnvironment(
  { findings }: Context,
  { origin, application, at, fields }: AppSource,
  text: string,
): string {
  const known: Record<string, string | undefined> = {
    $: '$',
    ARGOCD_APP_NAME: nameOf(application),
    ARGOCD_APP_NAMESPACE: textAt(application, 'spec', 'destination', 'namespace'),
    ARGOCD_APP_PROJECT_NAME: textAt(application, 'spec', 'project'),
    ARGOCD_APP_SOURCE_REPO_URL: textAt(fields, 'repoURL'),
    ARGOCD_APP_SOURCE_PATH: textAt(fields, 'path'),
    ARGOCD_APP_SOURCE_TARGET_REVISION: scalarAt(fields, 'targetRevision'),
  };
  return text.replace(/\$(?:\{([^}]+)\}|([\d$*#@!?-]|\w+))/g, (written, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? '';
    if (!/^(?:ARGOCD_APP_REVISION|KUBE_)/.test(name)) return (Object.hasOwn(known, name) && known[name]) || '';
    findings.edit(origin, at, `${written} has no equivalent; write its value`);
    return written;
  });
}
