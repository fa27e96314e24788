apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: search
spec:
  flavorRef:
    name: large
  extraNamespaceLabels:
    example.org/team: discovery
  networkPolicy:
    extraIngress:
      - from:
          - namespaceSelector:
              matchLabels: { kubernetes.io/metadata.name: storefront }
        ports:
          - port: 8080
