name: platform
prune:
  grace: 24h
