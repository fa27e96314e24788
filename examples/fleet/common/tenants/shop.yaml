apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: shop
  labels:
    canary: 'yes'
spec:
  flavorRef:
    name: small
