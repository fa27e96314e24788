apiVersion: example.org/v1
kind: Website
metadata:
  name: handbook
  namespace: websites
spec:
  pageTitle: Staff handbook
  servicePort: 8080
