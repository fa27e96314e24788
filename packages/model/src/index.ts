export type {
  AnsibleContent,
  AnsibleEntry,
  AnsibleNeed,
  AnsibleRelease,
  PlaySpec,
  RunSummary,
  SecretRef,
  ServiceAccountRef,
  WatchedKind,
  WatchSpec,
} from './ansible.ts';
export { DEFAULT_RECONCILE_PERIOD_MS, HIGHEST_VERBOSITY } from './ansible.ts';
export { withAnySignal } from './any-signal.ts';
export { isAutoscaler, SCALED_OBJECT, scales } from './autoscaler.ts';
export type { Capabilities } from './capabilities.ts';
export { apiVersionsOf, kindDefinedBy, typesServedBy } from './crd.ts';
export {
  type Catalog,
  errorsHiding,
  type HealthCheck,
  type HiddenFile,
  type HiddenUnits,
  type Instance,
  type PruneSettings,
  stricterOf,
  type UnreadableFile,
} from './catalog.ts';
export {
  type ChartAccess,
  type ChartPull,
  type ChartReference,
  type ChartSource,
  EXACT_VERSION,
  isExactVersion,
  versionsWithin,
} from './chart.ts';
export {
  describeLocation,
  type Diagnostic,
  didYouMean,
  errorAt,
  errorsFirst,
  firstProblems,
  isError,
  plainWordAt,
  type SourceLocation,
  startOf,
  summarize,
  warningAt,
} from './diagnostic.ts';
export { describeDrift, type Drift, DRIFT_OUTCOMES, type DriftEdit, type DriftFinding, isUnresolved } from './drift.ts';
export { DURATION_PATTERN, formatDuration, LONGEST_TIMER_MS, parseDuration } from './duration.ts';
export type { Environment } from './environment.ts';
export { messageOf, unlessGone, UnreachableError, UsageError } from './errors.ts';
export type { ExplainedValue, Explanation, Setting, UnitCondition } from './explanation.ts';
export { describeFieldPath, type FieldPath, parseFieldPaths } from './field-path.ts';
export { lfsErrors, readText, sizeError, textOf, totalSize } from './file-text.ts';
export { groupBy } from './group-by.ts';
export { DEFAULT_HOOK_TIMEOUT_MS, type HelmRelease, LONGEST_RELEASE_NAME } from './helm.ts';
export {
  generatedName,
  hasHookMark,
  helmHookOf,
  type Hook,
  hookMarkDiagnostics,
  hookOf,
  isHook,
  standInNameOf,
  waveOf,
} from './hooks.ts';
export {
  accountsOf,
  bindingFault,
  describeBorrowing,
  foreignBindingsOf,
  isBinding,
  TENANT_ROLE,
} from './isolation/accounts.ts';
export { hostFault, hostsOf, ROUTING_TYPES } from './isolation/hosts.ts';
export { confiningCauseOf, isConfiningResource } from './isolation/kinds.ts';
export { baselineViolationsOf, DEFAULT_POD_SECURITY, POD_SECURITY_LABEL } from './isolation/pod-security.ts';
export {
  counterpartOf,
  digestOf,
  isJsonObject,
  type Json,
  type JsonObject,
  listAt,
  mapAt,
  parseJson,
  sameJson,
  stringifyJson,
  textAt,
  valueAt,
  type ValuePath,
} from './json.ts';
export { areOfOneKind, type Kind, kindOf, kindOfId, withTenant, writtenObjectsOf } from './kind.ts';
export type { KustomizeRelease } from './kustomize.ts';
export { DEFAULT_CONCURRENCY, inMebibytes, LIMITS } from './limits.ts';
export { DNS_LABEL, DNS_LABEL_RULE, isDnsLabel, LABEL_VALUE } from './manifest-checks.ts';
export { manifestsOf, objectDocumentsOf, SERVER_METADATA } from './manifest.ts';
export {
  Annotation,
  INSTANCE_LABEL,
  isSystemNamespace,
  LAST_APPLIED,
  PRUNE_TRAILER,
  SYSTEM_NAMESPACE,
  TEAM_LABEL,
  UNIT_ANNOTATION,
} from './marks.ts';
export { areSame, memoized } from './memoized.ts';
export {
  describeRef,
  groupKindOf,
  groupOf,
  isCrd,
  isNamespace,
  isSecret,
  keyOfObject,
  type KubeObject,
  type Manifest,
  manifestKey,
  objectKey,
  type ObjectMeta,
  type ObjectRef,
  RBAC_GROUP,
  refOf,
  type TenantDefault,
  type TypeRef,
} from './object.ts';
export type { Preview } from './preview.ts';
export {
  confirmMarkOf,
  expectsItsKind,
  HELM_KEEP,
  keepMarkOf,
  unsupportedMarkErrors,
  withUnitPrune,
} from './prune-marks.ts';
export { MASK, redact, redactor } from './redact.ts';
export { dataOf, restartSourcesOf } from './restart-on.ts';
export {
  type Change,
  isTroubled,
  type Result,
  UNIT_STATES,
  type UnitResult,
  type UnitState,
  withoutContent,
} from './result.ts';
export { backoffMs, retryAfterMs } from './retry.ts';
export {
  commitOfRollout,
  isSelected,
  type Freeze,
  type Rollout,
  ROLLOUT_STATES,
  type RolloutCheck,
  type RolloutPlan,
  ROLLOUTS_FILE,
  type RolloutSettings,
  type Sibling,
  statusBranchOf,
  type Wave,
} from './rollout.ts';
export { isRoute, routePortOf, routeProblems } from './route.ts';
export { isBuiltinClusterScoped, suggestBuiltinKind } from './scope.ts';
export {
  credentialsAmong,
  isSuspectKey,
  leavesOf,
  maskCredentials,
  maskSuspects,
  secretsAmong,
  secretValuesOf,
  withoutSecretValues,
} from './secret-values.ts';
export { shellWord } from './shell-word.ts';
export { snakeCase } from './snake-case.ts';
export {
  ciphertextPaths,
  encryptedTypeOf,
  hasSopsMetadata,
  holdsCiphertext,
  sopsKeyFault,
  withoutSopsMetadata,
} from './sops.ts';
export { describeSuspension, type Suspension, suspensionAmong } from './suspension.ts';
export { isParametersSecret, PARAMETERS_SECRET_TYPE, type Template, type TemplateParameter } from './template.ts';
export { clip, compareText, count, endOfOutput, listFirst, truncate, unicodeEscape, yamlSafeJson } from './text.ts';
export { timestampOf } from './timestamp.ts';
export {
  isInSource,
  isLeftUnread,
  placeInSource,
  type ReadSource,
  sourceHomeOf,
  sourceIdOf,
  sourceOfUnit,
  type TeamSource,
  unreadDefinitionOf,
} from './team-source.ts';
export type { Tree, TreeFile } from './tree.ts';
export {
  adminNamespaceOf,
  OWN_GROUP,
  TENANT_GROUP,
  TENANT_TYPE,
  tenantIdOf,
  type TenantUnit,
  type Unit,
  type ValueLayer,
  type WatchUnit,
} from './unit.ts';
export { resolveAnsiblePlain } from './yaml/ansible-scalar.ts';
export { composeDocuments } from './yaml/compose.ts';
export { decodeText } from './yaml/decode.ts';
export { createLocator } from './yaml/locate.ts';
export { readYaml, type YamlDocument, type YamlFile } from './yaml/read.ts';
export { readSimpleYaml } from './yaml/simple.ts';
export { causeOfSyntaxError } from './yaml/syntax.ts';
export { writeAnsibleYaml, writeYaml } from './yaml/write.ts';
export { findWrongSpace } from './yaml/wrong-space.ts';
