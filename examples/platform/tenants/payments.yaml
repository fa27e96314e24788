apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: payments
spec:
  flavorRef:
    name: medium
  extraNamespaceLabels:
    example.org/team: payments
  userNamespaceAnnotations:
    example.org/contact: payments@example.org
  quota:
    pods: 40
