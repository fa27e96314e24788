apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: analytics
spec:
  flavorRef:
    name: large
  extraNamespaceLabels:
    example.org/team: data
  magicnamespace:
    serviceAccounts: [ci, reports]
