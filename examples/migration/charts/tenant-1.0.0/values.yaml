replicas: 1
logLevel: ''
ingress:
  controller:
    service: {}
# Each key becomes a key of the Secret.
settings: {}
