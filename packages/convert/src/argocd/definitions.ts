import { groupOf, type Json, type JsonObject, textAt, type YamlDocument } from '@tenantry/model';

export const GROUP = 'argoproj.io';
export const KINDS = ['Application', 'ApplicationSet', 'AppProject'];

/** An object, and where it is written. */
export interface Found {
  object: JsonObject;
  document: YamlDocument;
}

/** Whether it tells Argo CD what to do. Rollouts and Workflows share its group, and are objects like any other. */
export function isDefinition(object: Json): boolean {
  const group = groupOf(textAt(object, 'apiVersion') ?? `${GROUP}/v1`);
  return (group === GROUP && KINDS.includes(textAt(object, 'kind') ?? '')) || secretTypeOf(object) !== undefined;
}

/** `cluster`, `repository` and the like, for one of Argo CD's own Secrets. */
export function secretTypeOf(object: Json): string | undefined {
  if (textAt(object, 'kind') !== 'Secret') return undefined;
  return textAt(object, 'metadata', 'labels', 'argocd.argoproj.io/secret-type');
}

export function nameOf(object: Json): string {
  return textAt(object, 'metadata', 'name') ?? '';
}

/** As Argo CD's `normalize` does. */
export function normalized(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^-a-z\d.]/g, '-')
    .slice(0, 253)
    .replace(/^[-.]+|[-.]+$/g, '');
}
