apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: tenantry-watcher }
rules:
  # Drift, health, watches, `valuesFrom` and `lookup` can concern any kind.
  - apiGroups: ['*']
    resources: ['*']
    verbs: [get, list, watch]
  # The mirrors of tenants.
  - apiGroups: [miscscripts.pnnl.gov]
    resources: [tenantnamespaces]
    verbs: [create, patch, delete]
  # The tenant operator's CRD has this subresource.
  - apiGroups: [miscscripts.pnnl.gov]
    resources: [tenantnamespaces/status]
    verbs: [patch]
  # Its own CRDs, where they are missing or an earlier version installed them.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [instances.tenantry.dev, units.tenantry.dev, tenantnamespaces.miscscripts.pnnl.gov]
    verbs: [create, patch]
  # The role of tenants' admins, which it makes from `admin`, and the policy that keeps `externalIPs` from them.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [tenantry-tenant-admin]
    verbs: [create, patch, escalate]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [tenantry-tenant-services]
    verbs: [create, patch]
  # To ask whether a workload that is to be pruned may be the operator of a resource that still has a finalizer.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: tenantry-watcher }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenantry-watcher }
subjects:
  - { kind: ServiceAccount, name: tenantry-watcher, namespace: tenantry-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: tenantry-watcher }
rules:
  - apiGroups: [tenantry.dev]
    resources: [instances, units]
    verbs: [create, update]
  # To note why a commit is refused.
  - apiGroups: [tenantry.dev]
    resources: [instances]
    verbs: [patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, update, patch, delete]
  - apiGroups: ['']
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: tenantry-watcher }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenantry-watcher }
subjects:
  - { kind: ServiceAccount, name: tenantry-watcher, namespace: tenantry-system }
---
# `get` on every resource also covers exec, attach, port-forward and the proxies, and RBAC has no exceptions.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: tenantry-watcher }
spec:
  matchConstraints:
    resourceRules:
      - { apiGroups: [''], apiVersions: ['*'], resources: ['*/*'], operations: [CONNECT] }
  validations:
    - expression: request.userInfo.username != 'system:serviceaccount:tenantry-system:tenantry-watcher'
      message: Tenantry's watcher may read objects, but not connect to them
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: tenantry-watcher }
spec:
  policyName: tenantry-watcher
  validationActions: [Deny]
