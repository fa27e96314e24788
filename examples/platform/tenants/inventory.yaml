apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: inventory
spec:
  flavorRef:
    name: medium
  extraNamespaceLabels:
    example.org/team: logistics
