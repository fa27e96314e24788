import {
  describeFieldPath,
  isJsonObject,
  type Json,
  type JsonObject,
  LABEL_VALUE,
  type TenantUnit,
  valueAt,
} from '@tenantry/model';
import type { RenderProblem } from '../chart/types.ts';
import { writtenValues } from './values.ts';

const LABEL_MAPS = ['extraNamespaceLabels', 'adminNamespaceLabels', 'userNamespaceLabels'];
const ANNOTATION_MAPS = ['extraNamespaceAnnotations', 'adminNamespaceAnnotations', 'userNamespaceAnnotations'];
/** Later layers write into these, and would silently replace anything but a map. */
const MAPS = [
  ...LABEL_MAPS,
  ...ANNOTATION_MAPS,
  'magicnamespace',
  'gateway',
  'gitlabRunner',
  'gitlabRunner.spec',
  'gitlabRunner.spec.runners',
  'ingress',
  'ingress.nginx',
  'ingress.controller',
  'ingress.controller.scope',
  'ingress.controller.service',
];
const QUALIFIED_NAME = /^([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const NAME_RULE = 'up to 63 letters, digits, "-", "_" or ".", with a letter or digit at each end';

/** Faults that Helm would not see, whatever the chart's schema says. */
export function checkValues(unit: TenantUnit): RenderProblem[] {
  const values = writtenValues(unit);
  const problems = [
    ...MAPS.map((path) => path.split('.'))
      .filter((path) => !isJsonObject(valueAt(values, ...path) ?? {}))
      .map((path) => invalid(path, 'must be a map')),
    ...[...LABEL_MAPS, ...ANNOTATION_MAPS].flatMap((map) => metadataProblems(values, map)),
    ...inexactNumbers(values, []),
  ];

  const tags = ['gitlabRunner', 'spec', 'runners', 'tags'];
  const addsTag = valueAt(values, 'gitlabRunner', 'autoSetNamespaceAndTags') !== false;
  if (addsTag && typeof (valueAt(values, ...tags) ?? '') !== 'string') {
    problems.push(invalid(tags, 'must be text, with commas between the tags'));
  }

  const nginx = ['ingress', 'nginx', 'enabled'];
  if (unit.chart.type === 'builtin' && valueAt(values, ...nginx)) {
    const message =
      'the built-in chart has no ingress-nginx; set tenants.chart in tenantry.yaml to a chart that has, or set ingress.nginx.enabled to false';
    problems.push({ code: 'ingress-not-built-in', valuePath: nginx, message });
  }
  return problems;
}

/** Helm gives an index as text. */
export function describePath(path: readonly string[]): string {
  return describeFieldPath(path, (step) => /^\d+$/.test(String(step))) || 'spec';
}

function metadataProblems(values: JsonObject, map: string): RenderProblem[] {
  const entries = valueAt(values, map);
  if (!isJsonObject(entries)) return [];
  return Object.entries(entries).flatMap(([key, value]) => {
    const path = [map, key];
    if (value === null) return [];
    if (!QUALIFIED_NAME.test(key)) return invalid(path, `has a bad key; after an optional "domain/", use ${NAME_RULE}`);
    if (typeof value !== 'string') return invalid(path, 'must be text; quote it');
    return LABEL_MAPS.includes(map) && !LABEL_VALUE.test(value) ? invalid(path, `must be ${NAME_RULE}`) : [];
  });
}

export function inexactNumbers(value: Json | undefined, path: string[]): RenderProblem[] {
  if (typeof value === 'bigint') return [invalid(path, 'has more digits than Helm keeps in a number; quote it')];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => inexactNumbers(child, [...path, key]));
}

function invalid(valuePath: string[], fault: string): RenderProblem {
  return { code: 'invalid-value', valuePath, message: `${describePath(valuePath)} ${fault}` };
}
