resources:
  - ../../base
patches:
  - path: replicas.yaml
configMapGenerator:
  - name: web
    behavior: merge
    literals:
      - LOG_LEVEL=warning
