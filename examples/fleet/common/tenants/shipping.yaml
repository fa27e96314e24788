apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: shipping
spec:
  flavorRef:
    name: small
