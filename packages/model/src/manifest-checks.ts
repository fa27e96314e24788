import { didYouMean } from './diagnostic.ts';
import { parseFieldPaths } from './field-path.ts';
import { standInNameOf } from './hooks.ts';
import { type JsonObject, valueAt } from './json.ts';
import { Annotation, UNIT_ANNOTATION } from './marks.ts';
import { restartOnFault } from './restart-on.ts';

export interface Problem {
  path: string[];
  code: string;
  message: string;
}

const API_VERSION = /^(?:[a-z\d][a-z\d.-]*\/)?[a-z\d][a-z\d-]*$/;
const KIND = /^[a-z][a-z\d-]*$/i;
export const DNS_LABEL = /^[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?$/;
export const LABEL_VALUE = /^(?:[a-z\d](?:[\w.-]{0,61}[a-z\d])?)?$/i;
const NOT_A_PATH_SEGMENT = /^\.\.?$|[/%\p{Cc}\p{Cs}]/u;

export const DNS_LABEL_RULE = 'at most 63 lower-case letters, digits and "-", with a letter or digit at each end';

export function isDnsLabel(text: string): boolean {
  return DNS_LABEL.test(text);
}

/** Why we cannot tell which object this is. */
export function identityProblem(object: JsonObject): Problem | undefined {
  return typeProblem(object) ?? nameProblem(object) ?? namespaceProblem(object);
}

function typeProblem(object: JsonObject): Problem | undefined {
  const code = 'invalid-manifest';
  for (const [field, form, example] of [
    ['apiVersion', API_VERSION, 'v1 or apps/v1'],
    ['kind', KIND, 'ConfigMap'],
  ] as const) {
    const value = object[field] ?? '';
    if (value === '') {
      const misspelt = Object.keys(object).find((key) => didYouMean(key, [field]));
      const advice = misspelt ? `"${misspelt}" should be "${field}"` : 'a manifest needs both apiVersion and kind';
      return { path: [misspelt ?? field], code, message: `${field} is missing; ${advice}` };
    }
    if (typeof value !== 'string' || !form.test(value)) {
      return { path: [field], code, message: `${field} is malformed; it should look like ${example}` };
    }
  }
  return undefined;
}

function nameProblem(object: JsonObject): Problem | undefined {
  const name = valueAt(object, 'metadata', 'name') ?? standInNameOf(object) ?? '';
  const problem = (message: string): Problem => ({ path: ['metadata', 'name'], code: 'invalid-name', message });
  if (name === '' && valueAt(object, 'metadata', 'generateName')) {
    return problem('generateName would make a new object on every sync; set metadata.name, or make it a hook');
  }
  if (name === '') return problem('metadata.name is missing; every object needs a name');
  if (typeof name !== 'string') return problem('metadata.name must be text; quote it');
  if (!NOT_A_PATH_SEGMENT.test(name)) return undefined;
  return problem('metadata.name cannot be "." or "..", or hold "/", "%" or a control character');
}

function namespaceProblem(object: JsonObject): Problem | undefined {
  const path = ['metadata', 'namespace'];
  const namespace = valueAt(object, ...path) ?? '';
  if (typeof namespace === 'string' && (namespace === '' || isDnsLabel(namespace))) return undefined;
  const rule = typeof namespace === 'string' ? DNS_LABEL_RULE : 'text; quote it';
  return { path, code: 'invalid-name', message: `metadata.namespace must be ${rule}` };
}

export function annotationProblems(annotations: Record<string, string>, object: JsonObject): Problem[] {
  const problems = Object.entries(annotations).flatMap(([name, value]) => {
    const fault = name.startsWith('tenantry.dev/') ? annotationFault(name, value, object) : undefined;
    if (fault === undefined) return [];
    return {
      path: ['metadata', 'annotations', name],
      code: 'invalid-annotation',
      message: `annotation ${name} ${fault}`,
    };
  });
  const ofPods = ['spec', 'template', 'metadata', 'annotations', Annotation.restartOn];
  if (valueAt(object, ...ofPods) === undefined) return problems;
  const message = `annotation ${Annotation.restartOn} has no effect on a pod template; move it to the workload's metadata`;
  return [...problems, { path: ofPods, code: 'invalid-annotation', message }];
}

function annotationFault(name: string, value: string, object: JsonObject): string | undefined {
  switch (name) {
    case UNIT_ANNOTATION:
    case Annotation.dependsOn:
      return undefined;
    case Annotation.prune:
      return value === 'disabled' ? undefined : 'can only be "disabled"; remove it to allow pruning';
    case Annotation.substitute:
      return value === 'disabled' ? undefined : 'can only be "disabled"; a Release turns it on, with substitute: true';
    case Annotation.ignoreFields:
      return parseFieldPaths(value)?.length ? undefined : 'must list paths such as spec.replicas or data["a.b"]';
    case Annotation.restartOn:
      return restartOnFault(value, object);
    case Annotation.replace:
    case Annotation.adopt:
    case Annotation.runOnce:
    case Annotation.generated:
    case Annotation.shareHosts:
    case Annotation.suspend:
      return value === 'true' || value === 'false' ? undefined : 'must be "true" or "false"';
    default: {
      const known = Object.values(Annotation);
      return `is unknown${didYouMean(name, known) || `; there are ${known.join(', ')}`}`;
    }
  }
}

/** As the API server decodes it: padded, and line breaks do not count. */
export function isBase64(text: string): boolean {
  const joined = text.replace(/[\r\n]/g, '');
  return joined.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(joined);
}
