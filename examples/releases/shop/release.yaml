apiVersion: tenantry.dev/v1alpha1
kind: Release
metadata:
  name: shop
  namespace: shop
spec:
  chart: ../charts/shop
  valuesFiles: [./production.yaml]
  valuesFrom:
    - kind: ConfigMap
      name: region
    # kubectl create secret generic payment-provider -n shop --from-literal=token=...
    - kind: Secret
      name: payment-provider
      key: token
      targetPath: payments.token
      optional: true
  values:
    image: nginx:1.27
