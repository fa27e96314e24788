import type { WatchSpec } from '@tenantry/model';

export function shopWatch(settings: Partial<WatchSpec> = {}): WatchSpec {
  return {
    group: 'my-team.example.org',
    version: 'v1',
    kind: 'Shop',
    vars: {},
    reconcilePeriodMs: 0,
    maxRunnerArtifacts: 20,
    manageStatus: true,
    watchDependentResources: true,
    watchClusterScopedResources: false,
    watchAnnotationsChanges: false,
    snakeCaseParameters: true,
    markUnsafe: true,
    selector: '',
    blacklist: [],
    ...settings,
  };
}
