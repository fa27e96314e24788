apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  SESSION_KEY: {{ randAlphaNum 32 | quote }}
  PAYMENTS_TOKEN: {{ .Values.payments.token | quote }}
