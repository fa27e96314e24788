{{- if .Values.gitlabRunner.enabled }}
apiVersion: miscscripts.pnnl.gov/v1beta1
kind: GitlabRunner
{{ include "tenant.metadata" (list . .Values.gitlabRunner.name) }}
spec:
  {{- .Values.gitlabRunner.spec | default dict | toYaml | nindent 2 }}
{{- end }}
