apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: region
  namespace: shop
data:
  values.yaml: |
    currency: EUR
