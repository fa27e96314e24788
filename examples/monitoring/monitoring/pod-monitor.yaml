# Scrapes the watcher and every worker. Your Prometheus may select monitors and rules by a label; add it to both files.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: tenantry
  namespace: tenantry-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: tenantry
  podMetricsEndpoints:
    - port: http
      interval: 30s
