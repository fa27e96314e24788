apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: payments
spec:
  flavorRef:
    name: small
