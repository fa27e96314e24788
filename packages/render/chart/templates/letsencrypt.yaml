{{- if .Values.letsencrypt.enabled }}
{{- $issuer := "letsencrypt-production" }}
{{- $host := print (include "tenant.namespace" .) "." .Values.subdomain }}
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "tenant.metadata" (list . $issuer .Release.Namespace) }}
spec:
  acme:
    email: {{ quote .Values.contact }}
    server: https://acme-v02.api.letsencrypt.org/directory
    privateKeySecretRef: { name: {{ $issuer }} }
    solvers:
      {{- .Values.letsencrypt.solvers | default list | toYaml | nindent 6 }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "tenant.metadata" (list . "default-tls" .Release.Namespace) }}
spec:
  issuerRef: { kind: Issuer, name: {{ $issuer }} }
  dnsNames: [{{ quote $host }}, {{ print "*." $host | quote }}]
  secretName: default-tls
{{- end }}
