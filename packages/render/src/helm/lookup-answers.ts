import {
  apiVersionsOf,
  isJsonObject,
  isSecret,
  type JsonObject,
  type KubeObject,
  stringifyJson,
  textAt,
} from '@tenantry/model';
import { replaceWords } from '../chart/actions.ts';
import { isNotes } from '../chart/calls.ts';
import { rewriteTemplates, withFile } from '../chart/rewrite.ts';
import type { PackedChart } from '../chart/types.ts';
import type { LookupAnswer } from '../renderer-types.ts';

const UNANSWERED = 'tenantry-lookup-called:';
const STOP = `{{ fail (print "${UNANSWERED}" (toJson . | b64enc)) }}`;
const PASS_ON = '{{ lookup (index . 0) (index . 1) (index . 2) (index . 3) | toJson }}';
const CRD = ['apiextensions.k8s.io/v1', 'CustomResourceDefinition', ''];

/** A condition on the list of a call's four arguments, and what the call then finds. */
type Case = [condition: string, found: JsonObject];

/**
 * The chart, with `lookup` finding only these answers, and failing at the first call that has none. A tenant's notes
 * are left to find nothing, as they would cost each tenant a Helm process and shape no object.
 */
export function answering(
  chart: PackedChart,
  answers: readonly LookupAnswer[],
  { isTenant = false } = {},
): Promise<PackedChart> {
  const cases = answers.map(({ call, found }): Case => [isCall(call), found]);
  return withLookupReplaced(chart, 'answers', bodyOf(cases, STOP), ({ path }) => isTenant && isNotes(path));
}

/** From Helm's error for a chart of `answering`. */
export function unansweredCallIn(error: string): string | undefined {
  const encoded = new RegExp(`${UNANSWERED}([\\w+/=]+)`).exec(error)?.[1];
  return encoded && Buffer.from(encoded, 'base64').toString();
}

/** The chart, with `lookup` finding these Secrets in place of the cluster's. `namespace` is the release's. */
export function findingSecrets(
  chart: PackedChart,
  objects: readonly KubeObject[],
  namespace: string,
): Promise<PackedChart> {
  const cases = objects.filter(isSecret).map((secret): Case => {
    const metadata = { ...secret.metadata, namespace: secret.metadata.namespace || namespace };
    const call = JSON.stringify(['v1', 'Secret', metadata.namespace, metadata.name]);
    return [isCall(call), { ...secret, metadata, data: dataOf(secret), stringData: undefined }];
  });
  return withLookupReplaced(chart, 'secrets', bodyOf(cases, PASS_ON));
}

/** The chart, with `lookup` finding those of these CRDs that the cluster lacks, and no object of their kinds. */
export function findingCrds(chart: PackedChart, crds: readonly KubeObject[]): Promise<PackedChart> {
  const cases = crds.flatMap((crd): Case[] => {
    const call = [...CRD, crd.metadata.name];
    const isMissing = `not (lookup ${call.map(textOf).join(' ')})`;
    const kind = textAt(crd, 'spec', 'names', 'kind') ?? '';
    const ofKind = apiVersionsOf(crd)
      .filter((name) => !name.endsWith(`/${kind}`))
      .flatMap((apiVersion): Case[] => {
        const isOfKind = `(eq (index . 0) ${textOf(apiVersion)}) (eq (index . 1) ${textOf(kind)})`;
        return [
          [`and ${isOfKind} (index . 3) (${isMissing})`, {}],
          [`and ${isOfKind} (${isMissing})`, { apiVersion, kind: `${kind}List`, metadata: {}, items: [] }],
        ];
      });
    return [[`and (${isCall(JSON.stringify(call))}) (${isMissing})`, crd], ...ofKind];
  });
  // What is passed on comes back with floats for its integers, so calls that are plainly for other kinds stay.
  const own = new Set([CRD[0], ...crds.flatMap(apiVersionsOf)]);
  return withLookupReplaced(
    chart,
    'crds',
    bodyOf(cases, PASS_ON),
    ({ apiVersion }) => !!apiVersion && !own.has(apiVersion),
  );
}

function isCall(call: string): string {
  return `eq (toJson .) ${textOf(call)}`;
}

function bodyOf(cases: readonly Case[], otherwise: string): string {
  const branches = cases.map(([condition, found]) => `if ${condition} }}{{ ${textOf(stringifyJson(found))} }}{{ else `);
  return cases.length > 0 ? `{{ ${branches.join('')}}}${otherwise}{{ end }}` : otherwise;
}

/** `body` gets the four arguments as a list, and prints JSON. A later replacement gets the calls that it passes on. */
async function withLookupReplaced(
  chart: PackedChart,
  name: string,
  body: string,
  isLeft?: (call: { path: string; apiVersion: string | undefined }) => boolean,
): Promise<PackedChart> {
  const call = { word: 'list', pipe: `include "tenantry.${name}" | fromJson` };
  const rewritten = await rewriteTemplates(chart, (text, path) =>
    replaceWords(text, (word, end) => {
      if (word !== 'lookup') return undefined;
      const apiVersion = /^\s+"([^"\\]+)"/.exec(text.slice(end))?.[1];
      return isLeft?.({ path, apiVersion }) ? undefined : call;
    }),
  );
  return withFile(rewritten, `templates/_tenantry-${name}`, `{{ define "tenantry.${name}" }}${body}{{ end }}`);
}

function dataOf({ data, stringData }: KubeObject): JsonObject {
  const encoded = Object.entries(isJsonObject(stringData) ? stringData : {}).map(
    ([key, text]) => [key, typeof text === 'string' ? base64(text) : ''] as const,
  );
  return { ...(isJsonObject(data) && data), ...Object.fromEntries(encoded) };
}

/** An expression that gives the text, whatever characters it has. */
function textOf(text: string): string {
  return `(b64dec "${base64(text)}")`;
}

function base64(text: string): string {
  return Buffer.from(text).toString('base64');
}
