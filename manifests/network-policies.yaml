apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: tenantry-deny }
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: tenantry-redis }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: tenantry-redis }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: tenantry }
      ports:
        - { port: 6379 }
---
# What the watcher and every worker get: Redis, DNS, and visits from Prometheus. OpenShift's DNS pods listen on 5353.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: tenantry-processes }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: tenantry }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchExpressions:
              - key: kubernetes.io/metadata.name
                operator: In
                values: [monitoring, openshift-monitoring, openshift-user-workload-monitoring]
      ports:
        - { port: 8080 }
  egress:
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: tenantry-redis }
      ports:
        - { port: 6379 }
    - to:
        - namespaceSelector:
            matchExpressions:
              - { key: kubernetes.io/metadata.name, operator: In, values: [kube-system, openshift-dns] }
      ports:
        - { protocol: UDP, port: 53 }
        - { protocol: TCP, port: 53 }
        - { protocol: UDP, port: 5353 }
        - { protocol: TCP, port: 5353 }
---
# The API server, git, chart repositories and a play's hosts are at addresses that only you know.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: tenantry-egress }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: tenantry }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [watcher, apply, run, report] }
  policyTypes: [Egress]
  egress:
    - {}
---
# Webhooks and the dashboard.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: tenantry-watcher }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: tenantry, app.kubernetes.io/component: watcher }
  policyTypes: [Ingress]
  ingress:
    - ports:
        - { port: 8080 }
