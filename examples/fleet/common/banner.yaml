apiVersion: tenantry.dev/v1alpha1
kind: Release
metadata:
  name: banner
  namespace: shop
spec:
  directory: ../apps/banner
  substitute: true
