{{- $attributes := .Values.magicnamespace.namespaceAttributes | default dict }}
apiVersion: v1
kind: Namespace
metadata:
  {{- merge (dict "name" (include "tenant.namespace" .)) $attributes | toYaml | nindent 2 }}
