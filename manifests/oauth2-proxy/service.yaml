apiVersion: v1
kind: Service
metadata:
  name: tenantry-dashboard
  namespace: tenantry-system
  labels: { app.kubernetes.io/name: tenantry-dashboard, app.kubernetes.io/part-of: tenantry }
spec:
  selector: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: watcher }
  publishNotReadyAddresses: true
  ports:
    - { name: http, port: 80, targetPort: proxy }
