import { INSTANCE_LABEL, type KubeObject } from '@tenantry/model';

const API = 'admissionregistration.k8s.io/v1';
const NAME = 'tenantry-tenant-services';

const KEEPS_ADDRESSES =
  'object.spec.?externalIPs.orValue([]).all(ip, oldObject != null && ip in oldObject.spec.?externalIPs.orValue([]))';
const IS_OF_PLATFORM = "authorizer.group('').resource('services').check('patch').allowed()";

/**
 * A Service with `externalIPs` takes every pod's traffic to those addresses, and RBAC cannot forbid a field. So in a
 * tenant's namespace, only someone who may write Services everywhere can add one.
 */
export const SERVICE_POLICY: readonly KubeObject[] = [
  {
    apiVersion: API,
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name: NAME },
    spec: {
      matchConstraints: {
        namespaceSelector: {
          matchLabels: { 'miscscripts.pnnl.gov/namespace-type': 'user' },
          matchExpressions: [{ key: INSTANCE_LABEL, operator: 'Exists' }],
        },
        resourceRules: [
          { apiGroups: [''], apiVersions: ['v1'], resources: ['services'], operations: ['CREATE', 'UPDATE'] },
        ],
      },
      validations: [
        {
          expression: `${KEEPS_ADDRESSES} || ${IS_OF_PLATFORM}`,
          message: "a tenant may not add spec.externalIPs; ask the platform's owners to add the Service",
          reason: 'Forbidden',
        },
      ],
    },
  },
  {
    apiVersion: API,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: { name: NAME },
    spec: { policyName: NAME, validationActions: ['Deny'] },
  },
];
