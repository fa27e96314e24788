export { Footprint, readVersions, versionOfObject } from './access/footprint.ts';
export { OwnerAnnotation } from './access/marks.ts';
export { openAccess } from './access/open-access.ts';
export { readAbilities } from './api/abilities.ts';
export { isAllowed } from './api/access-review.ts';
export {
  type ApplyOptions,
  FIELD_MANAGER,
  KubeClient,
  type ListOptions,
  type ObjectList,
  type Target,
} from './api/client.ts';
export { retryOnConflict } from './api/conflicts.ts';
export type { ConnectOptions } from './api/connect.ts';
export type { ApiIndex, Lookup } from './api/discovery.ts';
export { ApiError, hasStatus } from './api/errors.ts';
export { readLog } from './api/logs.ts';
export { objectPath, type Resource } from './api/paths.ts';
export type { Connection } from './api/transport.ts';
export { followResources } from './api/watch.ts';
export { whoAmI } from './api/whoami.ts';
export { Candidate } from './candidate.ts';
export { type Cluster, openCluster } from './cluster.ts';
export { contentOf } from './content.ts';
export { openInstanceCluster } from './instance-cluster.ts';
export { acquireLease, type HeldLease, isHeld, microTime, newHolder } from './lease.ts';
export { logIn, logOut } from './login/login.ts';
export { isWithin, listWithin, type Namespaces, scopesOf } from './namespaces.ts';
export { pollFor } from './poll.ts';
export { amountOf } from './quantity.ts';
export { rulesAllow } from './rbac.ts';
export {
  AUTOSCALERS,
  CLUSTER_ROLES,
  CONFIG_MAPS,
  CRDS,
  EVENTS,
  INSTANCES,
  LEASES,
  NAMESPACES,
  PODS,
  REPLICA_SETS,
  SECRETS,
  SERVICE_ACCOUNTS,
  SERVICES,
  targetOf,
  TENANTS,
  UNITS,
  VOLUME_CLAIMS,
} from './resources.ts';
export { ensureSystemNamespace, INSTALL_MANAGER, readClusterId } from './system-namespace.ts';
