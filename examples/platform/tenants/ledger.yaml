apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: ledger
  annotations:
    # Its data outlives this file.
    tenantry.dev/prune: disabled
spec:
  flavorRef:
    name: medium
  extraNamespaceLabels:
    example.org/team: payments
