apiVersion: v1
kind: Namespace
metadata:
  name: web-staging
---
apiVersion: v1
kind: Namespace
metadata:
  name: web-prod
