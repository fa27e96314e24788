resources:
  - deployment.yaml
configMapGenerator:
  - name: web
    literals:
      - LOG_LEVEL=debug
