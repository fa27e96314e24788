# For data processing and busy services.
apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespaceFlavor
metadata:
  name: large
spec:
  quota:
    pods: 100
    requests: { cpu: 32, memory: 128Gi }
    limits: { cpu: 64, memory: 256Gi }
    extraQuota:
      requests.storage: 2Ti
  roleBindings:
    groupPrefix: 'team:'
  extraNamespaceLabels:
    example.org/flavor: large
    pod-security.kubernetes.io/enforce: baseline
  limitRange:
    limits:
      - type: Container
        default: { cpu: 2, memory: 4Gi }
        defaultRequest: { cpu: 250m, memory: 512Mi }
