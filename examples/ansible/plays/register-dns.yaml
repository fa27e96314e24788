apiVersion: tenantry.dev/v1alpha1
kind: Play
metadata:
  name: register-dns
  namespace: dns
  annotations:
    tenantry.dev/depends-on: manifests/cluster
spec:
  playbook: ./dns.yml
  serviceAccountName: registrar
  vars:
    zone: example.org
    ttl: 300
    records:
      www: 192.0.2.10
      shop: 192.0.2.11
