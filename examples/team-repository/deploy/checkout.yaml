apiVersion: tenantry.dev/v1alpha1
kind: Release
metadata:
  name: checkout
spec:
  chart: ../chart
  values:
    replicas: 2
