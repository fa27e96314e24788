# For tools and experiments.
apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespaceFlavor
metadata:
  name: small
spec:
  quota:
    pods: 10
    requests: { cpu: 2, memory: 4Gi }
    limits: { cpu: 4, memory: 8Gi }
    extraQuota:
      requests.storage: 20Gi
  roleBindings:
    groupPrefix: 'team:'
  extraNamespaceLabels:
    example.org/flavor: small
    pod-security.kubernetes.io/enforce: baseline
