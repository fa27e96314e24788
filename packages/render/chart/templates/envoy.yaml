{{- $gateway := .Values.gateway }}
{{- $name := include "tenant.gatewayName" . }}

{{- if $gateway.envoyProxyConfig.enabled }}
{{- $settings := dict }}
{{- range $key, $value := omit $gateway.envoyProxyConfig "enabled" }}
{{- if $value }}
{{- $_ := set $settings $key $value }}
{{- end }}
{{- end }}
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyProxy
{{ include "tenant.metadata" (list . $name (include "tenant.gatewayNamespace" .)) }}
spec:
  provider:
    type: Kubernetes
    kubernetes:
      {{- toYaml $settings | nindent 6 }}
{{- end }}

{{- /* Proxies in the tenant's namespace must reach Envoy Gateway, which the default policy forbids. */}}
{{- if and $gateway.enabled $gateway.networkPolicy.enabled (eq $gateway.deploymentMode "tenant") }}
{{- $envoy := $gateway.networkPolicy.envoyGateway | default dict }}
{{- $targets := list (dict "labels" $envoy.operatorPodMatchLabels "app" "gateway-helm" "port" ($envoy.operatorPort | default 18000)) }}
{{- if $envoy.rateLimitEnabled }}
{{- $targets = append $targets (dict "labels" $envoy.rateLimitPodMatchLabels "app" "envoy-ratelimit" "port" ($envoy.rateLimitPort | default 8081)) }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "tenant.metadata" (list . "tenant-gateway") }}
spec:
  policyTypes: [Egress]
  podSelector:
    matchLabels: { gateway.networking.k8s.io/gateway-name: {{ quote $name }} }
  egress:
    {{- range $targets }}
    - ports: [{ port: {{ toJson .port }} }]
      to:
        - namespaceSelector: {{ include "tenant.selectNamespace" ($envoy.operatorNamespace | default "envoy-gateway-system") }}
          podSelector:
            matchLabels: {{ .labels | default (dict "app.kubernetes.io/name" .app) | toJson }}
    {{- end }}
{{- end }}
