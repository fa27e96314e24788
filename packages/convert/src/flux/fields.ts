import { valueAt } from '@tenantry/model';
import { CONVERTED, converted, edit, type Fields, note, unless } from '../fields.ts';

const TIMING = note(
  'intervals and time-outs are left out; Tenantry applies each commit, retries, and heals drift by itself',
);
const REMEDIATION = note('a release that fails is retried and not rolled back; see rollback in tenantry.yaml');
const WAITING = note('Tenantry always checks the health of every object, and dependents wait for that');
const HELM_OPTION = note(
  "this option of Helm is left out; Tenantry applies a chart's objects itself, by server-side apply",
);
const NO_HOOKS = edit("hooks cannot be turned off; use the chart's values, or a patch that deletes them");
const OTHER_CLUSTER = edit('it is applied to another cluster, so it was not converted; give that cluster an instance');
const LOGIN = note('logins are not read from the cluster; put those for charts in TENANTRY_REGISTRY_CONFIG');
const SUSPENDED = note('a source cannot be suspended; suspend the releases that use it');
const VERIFY = edit('signatures are not verified; pin an OCI chart by its digest, or accept that');

const TARGET: Fields = converted(
  'group',
  'version',
  'kind',
  'name',
  'namespace',
  'labelSelector',
  'annotationSelector',
);
const PATCHES: Fields = {
  patches: { patch: CONVERTED, target: TARGET },
  ...converted('patchesStrategicMerge', 'patchesJson6902'),
};
const IGNORE: Fields = { paths: CONVERTED, target: TARGET };

const COMMON: Fields = {
  ...converted('suspend', 'targetNamespace', 'serviceAccountName', 'healthCheckExprs'),
  interval: TIMING,
  kubeConfig: OTHER_CLUSTER,
  commonMetadata: converted('labels', 'annotations'),
  dependsOn: {
    ...converted('name', 'namespace'),
    readyExpr: edit('a dependency is met when its units are Ready, and by no expression; see whether that is enough'),
  },
};

const KUSTOMIZATION: Fields = {
  ...COMMON,
  ...PATCHES,
  ...converted('path', 'sourceRef', 'prune', 'force', 'namePrefix', 'nameSuffix', 'images', 'components'),
  ...converted('ignoreMissingComponents', 'deletionPolicy', 'healthChecks'),
  retryInterval: TIMING,
  timeout: TIMING,
  wait: (value) => (value === true ? undefined : WAITING(true)),
  ignore: IGNORE,
  buildMetadata: note("kustomize's annotations of origin are left out"),
  validation: note('every object is validated by the API server'),
  postBuild: converted('substitute', 'substituteStrategy', 'substituteFrom'),
  decryption: {
    provider: note('set TENANTRY_AGE_KEY_FILE to the age key of SOPS; it is not read from the cluster'),
    secretRef: CONVERTED,
    serviceAccountName: edit("a cloud's key service is not asked; encrypt the files for an age key"),
  },
};

const ACTION: Fields = {
  timeout: CONVERTED,
  strategy: REMEDIATION,
  remediation: REMEDIATION,
  cleanupOnFail: REMEDIATION,
  disableWait: WAITING,
  disableWaitForJobs: WAITING,
  disableHooks: NO_HOOKS,
  disableTakeOwnership: HELM_OPTION,
  disableOpenAPIValidation: HELM_OPTION,
  disableSchemaValidation: edit('values.schema.json is always enforced; make the values fit it'),
  serverSideApply: HELM_OPTION,
};

const CHART: Fields = {
  ...converted('chart', 'version', 'sourceRef', 'valuesFiles', 'valuesFile', 'ignoreMissingValuesFiles'),
  interval: TIMING,
  reconcileStrategy: unless(
    ['ChartVersion'],
    note("the commit is not added to the chart's version, so labels that show it change once"),
  ),
  verify: VERIFY,
};

const HELM_RELEASE: Fields = {
  ...COMMON,
  ...converted('chartRef', 'releaseName', 'storageNamespace', 'timeout', 'values'),
  chart: { metadata: note("the HelmChart's labels and annotations are left out, as there is none"), spec: CHART },
  valuesFrom: converted('kind', 'name', 'valuesKey', 'targetPath', 'optional', 'literal'),
  postRenderers: {
    kustomize: { ...PATCHES, images: edit("a Release has no images; set them in the chart's values, or with a patch") },
  },
  postRenderStrategy: unless(['combined', 'separate'], note("patches are applied to a chart's hooks too")),
  driftDetection: {
    mode: unless(['enabled'], note('drift is healed in every release, unless tenantry.yaml has "drift: report"')),
    ignore: IGNORE,
  },
  install: { ...ACTION, ...converted('crds', 'skipCRDs', 'createNamespace'), replace: HELM_OPTION },
  upgrade: {
    ...ACTION,
    crds: CONVERTED,
    force: HELM_OPTION,
    chartNameChangeStrategy: HELM_OPTION,
    preserveValues: edit('values of earlier revisions are not kept; add those that "helm get values" shows'),
  },
  rollback: REMEDIATION,
  uninstall: {
    timeout: TIMING,
    disableHooks: NO_HOOKS,
    keepHistory: HELM_OPTION,
    disableWait: HELM_OPTION,
    deletionPropagation: unless(
      ['background', 'foreground'],
      edit('dependents are deleted with their owners; use tenantry.dev/prune'),
    ),
  },
  test: (value) => (valueAt(value, 'enable') === true ? note("a chart's tests are not run")(true) : undefined),
  maxHistory: HELM_OPTION,
  persistentClient: HELM_OPTION,
  waitStrategy: WAITING,
};

const SOURCE: Fields = {
  url: CONVERTED,
  interval: TIMING,
  timeout: TIMING,
  suspend: SUSPENDED,
  accessFrom: note('any Release can use any chart'),
  secretRef: LOGIN,
  serviceAccountName: LOGIN,
  certSecretRef: note('give a certificate authority with --ca-file; client certificates are not sent'),
  proxySecretRef: note('give a proxy with HTTPS_PROXY'),
  provider: unless(['generic'], edit("a cloud's workload identity is not used; give Tenantry a login or a token")),
  insecure: edit('a registry must use https'),
  verify: VERIFY,
};

/** By kind, what becomes of each field of its spec. */
export const FIELDS: Readonly<Record<string, Fields | undefined>> = {
  Kustomization: KUSTOMIZATION,
  HelmRelease: HELM_RELEASE,
  HelmChart: { ...CHART, suspend: SUSPENDED },
  HelmRepository: {
    ...SOURCE,
    type: CONVERTED,
    passCredentials: note('a login is sent only to the host that it is for'),
  },
  OCIRepository: { ...SOURCE, ...converted('ref', 'layerSelector', 'ignore') },
  GitRepository: {
    ...SOURCE,
    ...converted('ignore', 'sparseCheckout', 'gitImplementation'),
    ref: note('give the service the repository and its branch with --repo and --branch'),
    secretRef: note('give the service a token or an SSH key for the repository'),
    verify: edit("commits' signatures are not verified; have the forge require them"),
    include: edit('other repositories are not included; copy their files into this one, and convert again'),
    recurseSubmodules: edit('submodules are not read; copy their files into the repository, and convert again'),
  },
  ArtifactGenerator: converted('sources', 'artifacts'),
};

/** What to do about a kind that has no fields above. */
export function adviceFor(kind: string): string {
  if (kind === 'Alert' || kind === 'Provider') return "Flux's alerts have no equivalent; give the service --notify-url";
  if (kind === 'Receiver') return "point the forge's webhook at Tenantry's service";
  if (kind.startsWith('Image')) return 'images are not updated in git; use a tool such as Renovate';
  if (kind === 'FluxInstance') return 'it installs Flux, and was left out; uninstall Flux when all has moved';
  return 'this kind has no equivalent, and was left out; commit what it provides, and convert again';
}
