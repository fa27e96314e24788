# One worker for each queue. patches/ has the rest of each pod. Helm may take 1 GiB before Tenantry ends it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tenantry-render
  labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: render }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: render }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: render }
    spec:
      serviceAccountName: tenantry-render
      automountServiceAccountToken: false
      containers:
        - name: main
          args: [worker, --queues=render]
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { cpu: '2', memory: 2Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tenantry-check
  labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: check }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: check }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: check }
    spec:
      serviceAccountName: tenantry-check
      automountServiceAccountToken: false
      containers:
        - name: main
          args: [worker, --queues=check]
          resources:
            requests: { cpu: 50m, memory: 192Mi }
            limits: { cpu: '2', memory: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tenantry-apply
  labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: apply }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: apply }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: apply }
    spec:
      serviceAccountName: tenantry-apply
      automountServiceAccountToken: true
      containers:
        - name: main
          args: [worker, --queues=apply]
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { cpu: '2', memory: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tenantry-run
  labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: run }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: run }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: run }
    spec:
      serviceAccountName: tenantry-run
      automountServiceAccountToken: true
      containers:
        - name: main
          args: [worker, --queues=run]
          # Each run's private files lie here, so that TENANTRY_ANSIBLE_WRITE_PATHS can open /tmp for a role that needs it.
          env:
            - { name: TMPDIR, value: /home/tenantry }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { cpu: '2', memory: 2Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tenantry-report
  labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: report }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: report }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: report }
    spec:
      serviceAccountName: tenantry-report
      automountServiceAccountToken: false
      containers:
        - name: main
          args: [worker, --queues=report]
          resources:
            requests: { cpu: 50m, memory: 192Mi }
            limits: { cpu: '1', memory: 512Mi }
