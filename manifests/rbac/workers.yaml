# The repository can hold any object, and any role, so this is as strong as cluster-admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: tenantry-writer }
rules:
  - apiGroups: ['*']
    resources: ['*']
    verbs: [get, list, create, update, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, clusterroles]
    verbs: [bind, escalate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: tenantry-writer }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenantry-writer }
subjects:
  - { kind: ServiceAccount, name: tenantry-apply, namespace: tenantry-system }
  # A play or watch with no serviceAccountName has the run worker's own rights.
  - { kind: ServiceAccount, name: tenantry-run, namespace: tenantry-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: tenantry-run }
rules:
  # For one that has a serviceAccountName.
  - apiGroups: ['']
    resources: [serviceaccounts]
    verbs: [impersonate]
  # For tasks that wait, as Helm and kubectl do.
  - apiGroups: ['*']
    resources: ['*']
    verbs: [watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: tenantry-run }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenantry-run }
subjects:
  - { kind: ServiceAccount, name: tenantry-run, namespace: tenantry-system }
