apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: analytics
spec:
  flavorRef:
    name: small
