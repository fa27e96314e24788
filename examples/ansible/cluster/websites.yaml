apiVersion: v1
kind: Namespace
metadata:
  name: websites
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.example.org
spec:
  group: example.org
  scope: Namespaced
  names:
    kind: Website
    plural: websites
    singular: website
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [pageTitle]
              properties:
                pageTitle:
                  type: string
                servicePort:
                  type: integer
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
