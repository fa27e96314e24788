import { compareText, isJsonObject, type JsonObject, readSimpleYaml, startOf, textAt, valueAt } from '@tenantry/model';
import { HOOK, resultOf } from '../helm/output.ts';
import { parseHelmVersion } from '../helm/version.ts';
import type { RenderResult } from '../renderer-types.ts';
import type { Layout } from './probe.ts';

/** Well within the limits on reading YAML, which only a plain render applies. */
const LONGEST_OUTPUT = 512 * 1024;
const MOST_DOCUMENTS = 2000;
const SEPARATOR = /^--- *$/m;
/** Helm trims each document, which unindents its first line and no other. */
const STARTS_INDENTED = /^(?: *\n)* +[^ \n#]/;
const KNOWN_HOOK = /^ *(?:(?:pre|post)-(?:install|delete|upgrade|rollback)|test|test-success) *$/;
/** Go matches these whatever their case. */
const HEAD_FIELD = /^(?:apiVersion|kind|metadata|name|annotations)$/iu;
const EXACT_HEAD_FIELD = new RegExp(HEAD_FIELD.source);
/** Helm prints these kinds first, and then the others by name. */
const KINDS = `PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret SecretList ConfigMap StorageClass PersistentVolume PersistentVolumeClaim
  CustomResourceDefinition ClusterRole ClusterRoleList ClusterRoleBinding ClusterRoleBindingList Role RoleList
  RoleBinding RoleBindingList Service DaemonSet Pod ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler
  StatefulSet Job CronJob IngressClass Ingress APIService`;
const KINDS_OF_HELM_4 = `${KINDS} MutatingWebhookConfiguration ValidatingWebhookConfiguration`;

export type Assemble = (outputs: readonly string[], namespace: string) => RenderResult | undefined;

/**
 * Does with the outputs of one tenant's templates what Helm does: splits, checks and sorts them. The result is
 * undefined if there is any error or warning, or Helm might read them differently; the tenant is then rendered alone.
 */
export function createAssembler({ templates }: Layout, helmVersion: string): Assemble {
  const kinds = (parseHelmVersion(helmVersion).major === 3 ? KINDS : KINDS_OF_HELM_4).split(/\s+/);
  const ranks = new Map(kinds.map((kind, index) => [kind, String(index).padStart(2, '0')]));
  const printed = templates
    .flatMap(({ name }, index) => (name.endsWith('NOTES.txt') ? [] : { name, index }))
    .sort((left, right) => compareText(left.name, right.name));
  const source = startOf('output');

  return (outputs, namespace) => {
    const texts = printed.flatMap(({ index }) => outputs[index]?.split(SEPARATOR) ?? []);
    const length = texts.reduce((sum, text) => sum + text.length, 0);
    if (outputs.length !== templates.length || texts.length > MOST_DOCUMENTS || length > LONGEST_OUTPUT)
      return undefined;
    const documents = [];
    for (const text of texts) {
      const value = STARTS_INDENTED.test(text) ? undefined : readSimpleYaml(text);
      if (value === null) continue;
      if (value === undefined || !hasOrdinaryHead(value)) return undefined;
      const kind = textAt(value, 'kind') ?? '';
      const place = `${hookOf(value) === undefined ? 0 : 1} ${ranks.get(kind) ?? `~${kind}`}`;
      documents.push({ value, source, locate: () => source, place });
    }
    documents.sort((left, right) => compareText(left.place, right.place));
    const result = resultOf({ documents, diagnostics: [] }, namespace, () => 'templates');
    return result.status === 'rendered' && result.warnings.length === 0 ? result : undefined;
  };
}

/** Helm reads these fields itself, and refuses or misreads a document in which they are unusual. */
function hasOrdinaryHead(document: JsonObject): boolean {
  const { apiVersion, kind, metadata = {} } = document;
  if (typeof apiVersion !== 'string' || typeof kind !== 'string' || !isJsonObject(metadata)) return false;
  const annotations = metadata.annotations ?? {};
  return (
    /^\w+$/.test(kind) &&
    [document, metadata].every((map) => Object.keys(map).every(isSpelledAsUsual)) &&
    isJsonObject(annotations) &&
    [metadata.name ?? '', ...Object.values(annotations)].every((text) => typeof text === 'string') &&
    (hookOf(document)?.split(',') ?? []).every((event) => KNOWN_HOOK.test(event))
  );
}

function isSpelledAsUsual(key: string): boolean {
  return EXACT_HEAD_FIELD.test(key) || !HEAD_FIELD.test(key);
}

function hookOf(document: JsonObject): string | undefined {
  return textAt(valueAt(document, 'metadata', 'annotations'), HOOK);
}
