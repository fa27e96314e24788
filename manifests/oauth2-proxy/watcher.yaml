# The proxy runs in the watcher's pod, so that no address but loopback has to be trusted.
apiVersion: apps/v1
kind: Deployment
metadata: { name: tenantry-watcher, namespace: tenantry-system }
spec:
  template:
    spec:
      containers:
        - name: main
          env:
            - { name: TENANTRY_TRUSTED_PROXY, value: 127.0.0.1 }
            - { name: TENANTRY_PROXY_USER_HEADER, value: X-Forwarded-Email }
            - { name: TENANTRY_PROXY_GROUPS_HEADER, value: X-Forwarded-Groups }
        - name: oauth2-proxy
          image: quay.io/oauth2-proxy/oauth2-proxy:v7.15.1
          args:
            - --http-address=:4180
            - --upstream=http://127.0.0.1:8080/
            - --provider=oidc
            - --code-challenge-method=S256
            # Tenantry refuses those whose groups have no tenant.
            - --email-domain=*
            - --skip-provider-button
            - --api-route=^/api/
            # Tenantry checks its signature.
            - --skip-auth-route=POST=^/webhook$
            # Groups are read at the sign-in, so this is how long someone who has left one keeps it.
            - --cookie-expire=12h
          envFrom:
            - secretRef: { name: tenantry-oauth2-proxy }
          ports:
            - { name: proxy, containerPort: 4180 }
          resources:
            requests: { cpu: 10m, memory: 32Mi }
            limits: { cpu: 500m, memory: 128Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            # Keeps the watcher's token, which reads every Secret, out of this container.
            - { name: no-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true }
      volumes:
        - { name: no-token, emptyDir: { sizeLimit: 1Mi } }
