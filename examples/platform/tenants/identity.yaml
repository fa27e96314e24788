apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: identity
spec:
  flavorRef:
    name: medium
  extraNamespaceLabels:
    example.org/team: security
  userNamespaceLabels:
    pod-security.kubernetes.io/enforce: restricted
