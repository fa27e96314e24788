// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- ambient types cannot be imported
/// <reference path="../assets.d.ts" />
import { type JsonObject, memoized, parseJson, readYaml } from '@tenantry/model';
import metadata from '../../chart/Chart.yaml?raw';
import values from '../../chart/values.yaml?raw';
import schema from '../../chart/values.schema.json?raw';
import helpers from '../../chart/templates/_helpers.tpl?raw';
import access from '../../chart/templates/access.yaml?raw';
import envoy from '../../chart/templates/envoy.yaml?raw';
import gateway from '../../chart/templates/gateway.yaml?raw';
import gitlabRunner from '../../chart/templates/gitlab-runner.yaml?raw';
import letsencrypt from '../../chart/templates/letsencrypt.yaml?raw';
import limitRange from '../../chart/templates/limit-range.yaml?raw';
import namespace from '../../chart/templates/namespace.yaml?raw';
import networkPolicy from '../../chart/templates/network-policy.yaml?raw';
import operatorGroup from '../../chart/templates/operator-group.yaml?raw';
import quota from '../../chart/templates/quota.yaml?raw';

/** Imported as text, so that the bundle needs no file beside it. */
export const BUILTIN_CHART: Readonly<Record<string, string>> = {
  'Chart.yaml': metadata,
  'values.yaml': values,
  'values.schema.json': schema,
  'templates/_helpers.tpl': helpers,
  'templates/access.yaml': access,
  'templates/envoy.yaml': envoy,
  'templates/gateway.yaml': gateway,
  'templates/gitlab-runner.yaml': gitlabRunner,
  'templates/letsencrypt.yaml': letsencrypt,
  'templates/limit-range.yaml': limitRange,
  'templates/namespace.yaml': namespace,
  'templates/network-policy.yaml': networkPolicy,
  'templates/operator-group.yaml': operatorGroup,
  'templates/quota.yaml': quota,
};

export const builtinValues = memoized(
  (): JsonObject =>
    readYaml(values, { file: 'values.yaml', duplicateKeys: 'last-wins' }).documents[0]?.value as JsonObject,
);

export function builtinValuesSchema(): JsonObject {
  return parseJson(schema) as JsonObject;
}
