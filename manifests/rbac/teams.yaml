# A team's directory is read and written as the account that Tenantry makes for that team.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: tenantry-teams }
rules:
  - apiGroups: ['']
    resources: [serviceaccounts]
    resourceNames: [tenantry-team]
    verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: tenantry-teams }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenantry-teams }
subjects:
  - { kind: ServiceAccount, name: tenantry-watcher, namespace: tenantry-system }
  - { kind: ServiceAccount, name: tenantry-apply, namespace: tenantry-system }
