# Another unit. It waits for the operator's kind with no depends-on.
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata:
  name: overview
  namespace: grafana
spec:
  instanceSelector:
    matchLabels:
      dashboards: main
  json: '{"title": "Overview", "panels": []}'
