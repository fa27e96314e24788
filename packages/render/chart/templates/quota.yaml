{{- if .Values.quota.enabled }}
{{- $hard := dict "pods" .Values.quota.pods }}
{{- range $side := list "requests" "limits" }}
{{- range $resource, $amount := get $.Values.quota $side | default dict }}
{{- $_ := set $hard (print $side "." $resource) $amount }}
{{- end }}
{{- end }}
{{- range $resource, $amount := .Values.quota.extraQuota }}
{{- $_ := set $hard $resource $amount }}
{{- end }}
apiVersion: v1
kind: ResourceQuota
{{ include "tenant.metadata" (list . .Release.Name) }}
spec:
  hard:
    {{- range $resource, $amount := $hard }}
    {{- if not (kindIs "invalid" $amount) }}
    {{ quote $resource }}: {{ include "tenant.quantity" $amount }}
    {{- end }}
    {{- end }}
{{- end }}
