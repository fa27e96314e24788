# For the watcher, which fetches and comments, and the report worker, which pushes the status branch.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      containers:
        - name: main
          env:
            - name: TENANTRY_FORGE_TOKEN
              valueFrom: { secretKeyRef: { name: tenantry, key: TENANTRY_FORGE_TOKEN, optional: true } }
            - name: TENANTRY_GIT_TOKEN
              valueFrom: { secretKeyRef: { name: tenantry, key: TENANTRY_GIT_TOKEN, optional: true } }
            - name: TENANTRY_GITHUB_APP_ID
              valueFrom: { secretKeyRef: { name: tenantry, key: TENANTRY_GITHUB_APP_ID, optional: true } }
            - name: TENANTRY_GITHUB_APP_KEY
              valueFrom: { secretKeyRef: { name: tenantry, key: TENANTRY_GITHUB_APP_KEY, optional: true } }
            - name: TENANTRY_SIGNING_KEY
              valueFrom: { secretKeyRef: { name: tenantry, key: TENANTRY_SIGNING_KEY, optional: true } }
            - name: GIT_SSH_COMMAND
              value: >-
                ssh -i /etc/tenantry/ssh/identity -o UserKnownHostsFile=/etc/tenantry/ssh/known_hosts
                -o BatchMode=yes -o StrictHostKeyChecking=yes
          volumeMounts:
            - { name: ssh, mountPath: /etc/tenantry/ssh, readOnly: true }
      volumes:
        - { name: ssh, secret: { secretName: tenantry-ssh, optional: true } }
