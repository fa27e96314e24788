apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: instances.tenantry.dev
spec:
  group: tenantry.dev
  scope: Namespaced
  names: { kind: Instance, plural: instances, singular: instance }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: Sync, type: integer, jsonPath: .status.sync }
        - { name: Revision, type: string, jsonPath: .status.revision }
      schema:
        openAPIV3Schema:
          description: The latest sync of one tenantry.yaml. Work that carries another sync number is dropped.
          type: object
          properties:
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [sync, revision]
              properties:
                sync: { type: integer }
                revision: { type: string }
