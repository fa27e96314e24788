{{- if .Values.limitRange.enabled }}
apiVersion: v1
kind: LimitRange
{{ include "tenant.metadata" (list . .Release.Name) }}
spec:
  limits:
    {{- toYaml .Values.limitRange.limits | nindent 4 }}
{{- end }}
