apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: shop
spec:
  flavorRef:
    group: miscscripts.pnnl.gov
    kind: TenantNamespaceFlavor
    name: small
  logLevel: debug
  ingress:
    controller:
      service:
        loadBalancerIP: '192.0.2.7'
