apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: storefront
spec:
  flavorRef:
    name: medium
  extraNamespaceLabels:
    example.org/team: storefront
  networkPolicy:
    extraEgress:
      - to:
          - namespaceSelector:
              matchLabels: { kubernetes.io/metadata.name: search }
        ports:
          - port: 8080
