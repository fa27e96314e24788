apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: tenantry.dev/v1alpha1
kind: Release
metadata:
  name: shop
  namespace: shop
spec:
  chart: ./charts/shop
  hookTimeout: 10m
  values:
    schema: 2
