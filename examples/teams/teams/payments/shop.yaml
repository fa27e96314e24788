apiVersion: tenantry.dev/v1alpha1
kind: Release
metadata:
  name: shop
spec:
  chart: ../../charts/web
  values:
    replicas: 2
