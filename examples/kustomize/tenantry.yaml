name: kustomize
