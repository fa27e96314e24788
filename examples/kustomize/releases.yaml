apiVersion: tenantry.dev/v1alpha1
kind: Release
metadata:
  name: web
  namespace: web-staging
spec:
  kustomize: ./overlays/staging
---
apiVersion: tenantry.dev/v1alpha1
kind: Release
metadata:
  name: web
  namespace: web-prod
spec:
  kustomize: ./overlays/prod
