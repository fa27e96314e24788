name: openshift
