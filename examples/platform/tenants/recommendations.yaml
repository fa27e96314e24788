apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: recommendations
spec:
  flavorRef:
    name: large
  extraNamespaceLabels:
    example.org/team: discovery
  quota:
    extraQuota:
      requests.nvidia.com/gpu: 4
