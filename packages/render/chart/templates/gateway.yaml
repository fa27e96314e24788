{{- $gateway := .Values.gateway }}
{{- $tenant := include "tenant.namespace" . }}
{{- $name := include "tenant.gatewayName" . }}
{{- $namespace := include "tenant.gatewayNamespace" . }}
{{- $certificates := include "tenant.certificateRefs" . | fromJsonArray }}

{{- if $gateway.enabled }}
{{- $routes := dict "namespaces" (dict "from" "Selector" "selector" (include "tenant.selectNamespace" $tenant | fromJson)) }}
{{- $parameters := $gateway.parametersRef }}
{{- if $gateway.envoyProxyConfig.enabled }}
{{- $parameters = dict "group" "gateway.envoyproxy.io" "kind" "EnvoyProxy" "name" $name }}
{{- end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
{{ include "tenant.metadata" (list . $name $namespace) }}
spec:
  gatewayClassName: {{ quote $gateway.className }}
  {{- with $parameters }}
  infrastructure:
    parametersRef: {{ toJson . }}
  {{- end }}
  listeners:
    {{- if $gateway.httpListener.enabled }}
    - { name: http, protocol: HTTP, port: 80, allowedRoutes: {{ toJson $routes }} }
    {{- end }}
    {{- if $gateway.httpsListener.enabled }}
    - name: https
      protocol: HTTPS
      port: 443
      allowedRoutes: {{ toJson $routes }}
      tls: { mode: Terminate, certificateRefs: {{ toJson $certificates }} }
    {{- end }}
    {{- with $gateway.extraListeners }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}

{{- if $gateway.httpsRedirect.enabled }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
{{ include "tenant.metadata" (list . "https-redirect") }}
spec:
  parentRefs:
    - namespace: {{ quote $namespace }}
      name: {{ quote $name }}
      sectionName: {{ $gateway.httpsRedirect.sectionName | default "http" | quote }}
  rules:
    - filters:
        - type: RequestRedirect
          requestRedirect: { scheme: https, statusCode: {{ $gateway.httpsRedirect.statusCode | default 302 | int }} }
{{- end }}

{{- /* A Gateway in the admin namespace needs leave to read the certificates in the tenant's. */}}
{{- $granted := list }}
{{- range $certificates }}
{{- if eq .namespace $tenant }}
{{- $granted = append $granted (omit . "namespace") }}
{{- end }}
{{- end }}
{{- $https := $gateway.httpsListener }}
{{- if and $granted $https.enabled $https.certificateRefsAdminReferenceGrant.enabled (eq $gateway.deploymentMode "admin") }}
---
apiVersion: gateway.networking.k8s.io/v1beta1
kind: ReferenceGrant
{{ include "tenant.metadata" (list . $name) }}
spec:
  from:
    - { group: gateway.networking.k8s.io, kind: Gateway, namespace: {{ quote $namespace }} }
  to: {{ toJson $granted }}
{{- end }}
