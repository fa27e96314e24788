apiVersion: v1
kind: ConfigMap
metadata:
  name: banner
data:
  text: Served from ${region}
