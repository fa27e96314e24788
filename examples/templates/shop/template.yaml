apiVersion: template.openshift.io/v1
kind: Template
metadata:
  name: web
message: Sign in to ${NAME} as "admin", with the password in the Secret ${NAME}.
labels:
  app.kubernetes.io/part-of: ${NAME}
parameters:
  - name: NAME
    required: true
  - name: REPLICAS
    value: '1'
  - name: GREETING
    value: Hello
  - name: ADMIN_PASSWORD
    generate: expression
    from: '[a-zA-Z0-9]{24}'
objects:
  - apiVersion: v1
    kind: Secret
    metadata:
      name: ${NAME}
    stringData:
      ADMIN_PASSWORD: ${ADMIN_PASSWORD}
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: ${NAME}
    spec:
      replicas: ${{REPLICAS}}
      selector:
        matchLabels: { app: '${NAME}' }
      template:
        metadata:
          labels: { app: '${NAME}' }
        spec:
          containers:
            - name: web
              image: registry.example.org/shop:1.4.0
              env:
                - name: GREETING
                  value: ${GREETING}
              envFrom:
                - secretRef: { name: '${NAME}' }
  - apiVersion: v1
    kind: Service
    metadata:
      name: ${NAME}
    spec:
      selector: { app: '${NAME}' }
      ports:
        - port: 8080
