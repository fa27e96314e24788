apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespaceFlavor
metadata:
  name: small
spec:
  replicas: 2
