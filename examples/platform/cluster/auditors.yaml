apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quota-auditor
rules:
  - apiGroups: ['']
    resources: [namespaces, resourcequotas, limitranges]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: quota-auditor
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: quota-auditor
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: team:finance
