apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicelevels.platform.example.org
spec:
  group: platform.example.org
  scope: Namespaced
  names: { kind: ServiceLevel, plural: servicelevels, singular: servicelevel }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [availability]
              properties:
                availability: { type: string }
                support: { type: string, enum: [office-hours, always], default: office-hours }
