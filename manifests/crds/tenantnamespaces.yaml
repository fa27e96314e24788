apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenantnamespaces.miscscripts.pnnl.gov
spec:
  group: miscscripts.pnnl.gov
  scope: Cluster
  names: { kind: TenantNamespace, plural: tenantnamespaces, singular: tenantnamespace }
  versions:
    - name: v1beta1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: Flavor, type: string, jsonPath: .spec.flavorRef.name }
        - { name: State, type: string, jsonPath: .status.state }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
        - { name: Message, type: string, jsonPath: .status.message }
      schema:
        openAPIV3Schema:
          description: A mirror of a tenant in git. Editing or deleting it does not change the tenant.
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              description: Not a subresource, so that one write sets it with the spec.
              type: object
              x-kubernetes-preserve-unknown-fields: true
