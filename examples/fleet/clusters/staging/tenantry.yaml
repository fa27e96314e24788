name: staging
include: [../../common]
vars: { region: lab }
rollout:
  soak: 5s # short for the demo; give a real cluster minutes
pullRequests:
  autoMerge: true
