# Only those that need the cluster have a role, and only their pods are given a token.
apiVersion: v1
kind: ServiceAccount
metadata: { name: tenantry-watcher }
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: tenantry-render }
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: tenantry-check }
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: tenantry-apply }
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: tenantry-run }
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: tenantry-report }
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: tenantry-redis }
automountServiceAccountToken: false
