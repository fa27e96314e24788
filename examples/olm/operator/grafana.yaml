apiVersion: v1
kind: Namespace
metadata:
  name: grafana
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: grafana
  namespace: grafana
spec:
  targetNamespaces: [grafana]
---
# This version is approved, and no other. To upgrade, raise startingCSV.
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: grafana
  namespace: grafana
spec:
  name: grafana-operator
  channel: v5
  source: community-operators
  sourceNamespace: openshift-marketplace
  installPlanApproval: Manual
  startingCSV: grafana-operator.v5.6.0
---
# The operator brings this kind, so this object is applied after the others.
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata:
  name: main
  namespace: grafana
  labels:
    dashboards: main
spec:
  config:
    log:
      mode: console
