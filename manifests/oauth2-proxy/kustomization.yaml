# Signs people in, and shows each team its own. It needs the Secret `tenantry-oauth2-proxy`: see docs/operate/dashboard.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service.yaml
patches:
  - path: watcher.yaml
  # Tenantry's own port is then left to Prometheus.
  - target: { kind: NetworkPolicy, name: tenantry-watcher }
    patch: |
      - { op: replace, path: /spec/ingress/0/ports/0/port, value: 4180 }
