# For most services.
apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespaceFlavor
metadata:
  name: medium
spec:
  quota:
    pods: 30
    requests: { cpu: 8, memory: 16Gi }
    limits: { cpu: 16, memory: 32Gi }
    extraQuota:
      requests.storage: 200Gi
  roleBindings:
    groupPrefix: 'team:'
  extraNamespaceLabels:
    example.org/flavor: medium
    pod-security.kubernetes.io/enforce: baseline
