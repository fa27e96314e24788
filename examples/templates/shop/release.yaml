apiVersion: tenantry.dev/v1alpha1
kind: Release
metadata:
  name: shop
  namespace: shop
spec:
  template: ./template.yaml
  parameters:
    NAME: shop
  parameterFiles: [./production.env]
