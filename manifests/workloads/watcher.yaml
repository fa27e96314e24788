# patches/ has the rest of each pod.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tenantry-watcher
  labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: watcher }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: watcher }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: watcher }
    spec:
      serviceAccountName: tenantry-watcher
      automountServiceAccountToken: true
      containers:
        - name: main
          args: [watcher]
          resources:
            requests: { cpu: 200m, memory: 384Mi }
            limits: { cpu: '2', memory: 2Gi }
          env:
            - name: TENANTRY_WEBHOOK_SECRET
              valueFrom: { secretKeyRef: { name: tenantry, key: TENANTRY_WEBHOOK_SECRET, optional: true } }
            - name: TENANTRY_DASHBOARD_TOKEN
              valueFrom: { secretKeyRef: { name: tenantry, key: TENANTRY_DASHBOARD_TOKEN, optional: true } }
            - name: TENANTRY_NOTIFY_URL
              valueFrom: { secretKeyRef: { name: tenantry, key: TENANTRY_NOTIFY_URL, optional: true } }
            - name: TENANTRY_AGE_KEY
              valueFrom: { secretKeyRef: { name: tenantry, key: TENANTRY_AGE_KEY, optional: true } }
            - name: TENANTRY_REGISTRY_CONFIG
              valueFrom: { secretKeyRef: { name: tenantry, key: TENANTRY_REGISTRY_CONFIG, optional: true } }
---
apiVersion: v1
kind: Service
metadata:
  name: tenantry
  labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: watcher }
spec:
  selector: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: watcher }
  # A watcher that cannot sync is not ready, and that is when its dashboard is wanted most.
  publishNotReadyAddresses: true
  ports:
    - { name: http, port: 8080, targetPort: http }
