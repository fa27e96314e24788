apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: units.tenantry.dev
spec:
  group: tenantry.dev
  scope: Namespaced
  names: { kind: Unit, plural: units, singular: unit }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: Instance, type: string, jsonPath: .spec.instance }
        - { name: Unit, type: string, jsonPath: .spec.id }
        - { name: State, type: string, jsonPath: .status.state }
        - { name: Message, type: string, jsonPath: .status.message }
        - { name: Revision, type: string, jsonPath: .status.revision, priority: 1 }
      schema:
        openAPIV3Schema:
          description: What Tenantry has applied for one unit of one instance. Only Tenantry writes it.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [instance, id]
              properties:
                instance: { type: string }
                id: { type: string }
            status:
              description: State, digests and inventory. Not a subresource, so that one write changes them all.
              type: object
              x-kubernetes-map-type: atomic
              x-kubernetes-preserve-unknown-fields: true
