apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
      annotations:
        checksum/secret: {{ include (print $.Template.BasePath "/secret.yaml") . | sha256sum | quote }}
    spec:
      containers:
        - name: web
          image: {{ .Values.image | quote }}
          env:
            - name: CURRENCY
              value: {{ .Values.currency | quote }}
          envFrom:
            - secretRef:
                name: {{ .Release.Name }}
