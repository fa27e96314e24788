import { isDnsName } from '@tenantry/catalog';
import { DNS_LABEL_RULE, groupKindOf, groupOf, isDnsLabel, type KubeObject, LABEL_VALUE } from '@tenantry/model';
import { builtinKinds } from './builtin-kinds.ts';
import { UNSUBSTITUTED, type Violation, violationsOf } from './validate.ts';

const NAMED_BY_LABEL = ['Namespace', 'Service'];
/** Built-in groups whose names may hold more than a DNS name does, as `system:basic-user`. */
const FREELY_NAMED =
  /^(?:rbac\.authorization|apiregistration|certificates|events|networking|storage)\.k8s\.io$|^policy$/;

/** Metadata that the API server refuses. Of a kind that is not known here, any name may be right. */
export function metadataViolations(object: KubeObject, isKnown: boolean): Violation[] {
  const { name, labels = {} } = object.metadata;
  const violation = (path: string[], value: string, rule: string | false): Violation[] => {
    if (value.includes('${')) return [{ path: ['metadata', ...path], cause: UNSUBSTITUTED }];
    return rule ? [{ path: ['metadata', ...path], cause: `must be ${rule}` }] : [];
  };
  const labelRule = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';
  return [
    ...violationsOf(object.metadata, builtinKinds().objectMeta, ['metadata']),
    ...violation(['name'], name, isKnown && brokenNameRule(object)),
    ...Object.entries(labels).flatMap(([key, value]) =>
      violation(['labels', key], value, !LABEL_VALUE.test(value) && labelRule),
    ),
  ];
}

function brokenNameRule(object: KubeObject): string | false {
  const { name } = object.metadata;
  if (NAMED_BY_LABEL.includes(groupKindOf(object))) return !isDnsLabel(name) && DNS_LABEL_RULE;
  if (FREELY_NAMED.test(groupOf(object.apiVersion)) || isDnsName(name)) return false;
  return 'at most 253 lower-case letters, digits, "-" and ".", with a letter or digit at each end';
}
