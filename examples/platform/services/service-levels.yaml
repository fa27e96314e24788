# Applied after the CRD in ../crds and the tenants' namespaces. Tenantry finds that order itself.
apiVersion: platform.example.org/v1
kind: ServiceLevel
metadata:
  name: payments-api
  namespace: payments
spec:
  availability: 99.95%
  support: always
---
apiVersion: platform.example.org/v1
kind: ServiceLevel
metadata:
  name: search-api
  namespace: search
spec:
  availability: 99.5%
