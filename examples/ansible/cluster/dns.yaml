apiVersion: v1
kind: Namespace
metadata:
  name: dns
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: registrar
  namespace: dns
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: registrar
  namespace: dns
rules:
  # RBAC cannot limit `create` by name.
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [create]
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [dns-records]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: registrar
  namespace: dns
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: registrar
subjects:
  - kind: ServiceAccount
    name: registrar
    namespace: dns
