apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-ingress-controller
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: { app: ingress }
  template:
    metadata:
      labels: { app: ingress }
    spec:
      containers:
        - name: controller
          image: registry.example.org/ingress:1.0
          {{- with .Values.logLevel }}
          env:
            - { name: LOG_LEVEL, value: {{ quote . }} }
          {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-ingress-controller
spec:
  type: LoadBalancer
  selector: { app: ingress }
  ports:
    - port: 80
  {{- with .Values.ingress.controller.service.loadBalancerIP }}
  loadBalancerIP: {{ . }}
  {{- end }}
{{- with .Values.settings }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $.Release.Name }}-settings
stringData: {{ toJson . }}
{{- end }}
