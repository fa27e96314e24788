apiVersion: v1
kind: ConfigMap
metadata:
  name: platform-endpoints
  namespace: payments
data:
  identity: https://login.example.org
  traces: https://traces.example.org
