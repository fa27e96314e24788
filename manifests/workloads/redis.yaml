# It runs from Tenantry's image: Redis's own starts as root, which would take a fixed runAsUser to prevent.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tenantry-redis
  labels: { app.kubernetes.io/name: tenantry-redis, app.kubernetes.io/component: redis }
spec:
  # Two at once would each have some of the jobs.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: tenantry-redis, app.kubernetes.io/component: redis }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tenantry-redis, app.kubernetes.io/component: redis }
    spec:
      serviceAccountName: tenantry-redis
      automountServiceAccountToken: false
      containers:
        - name: main
          # The settings arrive on standard input, so the password is on no command line. There is no maxmemory:
          # a full Redis would refuse jobs, whereas one that is restarted is filled again from git and the cluster.
          command:
            - sh
            - -c
            - |
              exec redis-server - <<END
              requirepass "${TENANTRY_REDIS_PASSWORD:?}"
              maxmemory-policy noeviction
              save ""
              appendonly no
              END
          env:
            - name: TENANTRY_REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: tenantry, key: TENANTRY_REDIS_PASSWORD } }
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 2
          livenessProbe:
            tcpSocket: { port: redis }
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { cpu: '1', memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: tenantry-redis
  labels: { app.kubernetes.io/name: tenantry-redis, app.kubernetes.io/component: redis }
spec:
  selector: { app.kubernetes.io/name: tenantry-redis }
  ports:
    - { name: redis, port: 6379, targetPort: redis }
