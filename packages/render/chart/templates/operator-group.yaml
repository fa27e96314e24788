{{- if .Values.operatorGroup.enabled }}
{{- $tenant := include "tenant.namespace" . }}
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
{{ include "tenant.metadata" (list . $tenant) }}
spec:
  targetNamespaces: [{{ quote $tenant }}]
{{- end }}
