name: prod
include: [../../common]
vars: { region: eu }
overrides:
  tenant/payments: { quota: { requests: { cpu: 20 }, limits: { cpu: 40 } } }
rollout:
  after: [staging]
  waves: [{ selector: { canary: 'yes' } }, 100%]
  soak: 5s # short for the demo; give a real cluster minutes
rollback:
  onFailure: pull-request
pullRequests:
  autoMerge: true
