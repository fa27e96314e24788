apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: handbook
spec:
  flavorRef:
    name: small
  extraNamespaceLabels:
    example.org/team: platform
