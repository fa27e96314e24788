# Every tenant of every cluster has this flavor, so an edit here is a rollout.
apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespaceFlavor
metadata:
  name: small
spec:
  quota:
    pods: 10
  networkPolicy:
    ingress:
      ipBlocks: []
    egress:
      ipBlocks: []
