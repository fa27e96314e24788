apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: checkout
spec:
  flavorRef:
    name: medium
  extraNamespaceLabels:
    example.org/team: storefront
