import { CONVERTED, converted, edit, type Fields, note, unless } from '../fields.ts';

const CAPABILITIES = {
  kubeVersion: note("a chart sees the cluster's own version and APIs"),
  apiVersions: note("a chart sees the cluster's own version and APIs"),
};
const VERSION = note("the Helm and kustomize on Tenantry's PATH are used, whatever version a source names");

export const SOURCE_FIELDS: Fields = {
  ...converted('repoURL', 'path', 'targetRevision', 'chart', 'ref', 'name'),
  tagPrefix: edit('no tag is followed; deploy from a branch'),
  plugin: edit(
    'a plugin is not run, so its source was not converted; commit what it gives, or use a chart or a kustomization',
  ),
  directory: {
    // A source with Jsonnet files gets its edit for those.
    ...converted('recurse', 'include', 'exclude', 'jsonnet'),
    disableExtensionFilter: edit('only .yaml, .yml and .json files are read; rename the others'),
  },
  helm: {
    ...converted('valueFiles', 'values', 'valuesObject', 'releaseName', 'namespace'),
    ...converted('ignoreMissingValueFiles', 'skipCrds', 'skipTests'),
    parameters: converted('name', 'value', 'forceString'),
    fileParameters: converted('name', 'path'),
    ...CAPABILITIES,
    version: unless(['v3'], VERSION),
    passCredentials: note('a login goes only to its own host; list each host in TENANTRY_REGISTRY_CONFIG'),
    skipSchemaValidation: edit("a chart's values.schema.json is always enforced; make the values fit it"),
  },
  kustomize: {
    ...converted('namespace', 'namePrefix', 'nameSuffix', 'images', 'replicas', 'patches', 'components'),
    ...converted('commonLabels', 'forceCommonLabels', 'labelWithoutSelector', 'labelIncludeTemplates'),
    ...converted('commonAnnotations', 'forceCommonAnnotations', 'commonAnnotationsEnvsubst', 'ignoreMissingComponents'),
    ...CAPABILITIES,
    version: VERSION,
  },
};

export const APPLICATION_FIELDS: Fields = {
  source: SOURCE_FIELDS,
  sources: SOURCE_FIELDS,
  destination: converted('server', 'name', 'namespace'),
  project: CONVERTED,
  syncPolicy: {
    automated: {
      ...converted('prune', 'selfHeal', 'enabled'),
      allowEmpty: note('removing most objects at once needs a confirmation, and a directory cannot be empty'),
    },
    syncOptions: CONVERTED,
    managedNamespaceMetadata: converted('labels', 'annotations'),
    retry: note('a failed unit is retried without end, after 1 second and then up to every 5 minutes'),
  },
  ignoreDifferences: {
    ...converted('group', 'kind', 'name', 'namespace', 'jsonPointers', 'jqPathExpressions'),
    managedFieldsManagers: note(
      "other managers' fields are left alone unless git sets them too; list those in tenantry.dev/ignore-fields",
    ),
  },
  info: note('info is shown nowhere, and was left out'),
  revisionHistoryLimit: note('the history is in git, and a record keeps the last ten states'),
  sourceHydrator: edit('nothing is hydrated into another branch; write its drySource as the source, and convert again'),
};

export const SET_FIELDS: Fields = {
  ...converted('generators', 'template', 'templatePatch', 'goTemplate', 'goTemplateOptions', 'applyNestedSelectors'),
  syncPolicy: {
    // It shows in the finalizers of the Applications.
    preserveResourcesOnDeletion: CONVERTED,
    applicationsSync: unless(['sync'], note('every change to a Release in git is applied, and so is its removal')),
  },
  strategy: {
    type: unless(['AllAtOnce'], edit('write its steps as "rollout" in tenantry.yaml, or a change reaches all at once')),
    rollingSync: CONVERTED,
    deletionOrder: note('units are deleted in the reverse order of their dependencies'),
  },
  preservedFields: note('what was changed on an Application in the cluster alone is not converted'),
  ignoreApplicationDifferences: note('what was changed on an Application in the cluster alone is not converted'),
};

const COMMON = converted('template', 'values');

/** By the key that names the generator. */
export const GENERATOR_FIELDS: Readonly<Record<string, Fields>> = {
  list: converted('elements', 'elementsYaml', 'template'),
  clusters: { ...COMMON, ...converted('selector', 'flatList') },
  git: {
    ...COMMON,
    ...converted('repoURL', 'revision', 'pathParamPrefix', 'requeueAfterSeconds'),
    directories: converted('path', 'exclude'),
    files: converted('path', 'exclude'),
  },
  matrix: converted('generators', 'template'),
  merge: converted('generators', 'mergeKeys', 'template'),
};

/** Those that confine an application are read with it. */
export const PROJECT_FIELDS: Fields = {
  ...converted('description', 'destinations', 'destinationServiceAccounts', 'clusterResourceWhitelist'),
  ...converted('clusterResourceBlacklist', 'namespaceResourceWhitelist', 'namespaceResourceBlacklist'),
  sourceRepos: (repos) =>
    Array.isArray(repos) && repos.length === 1 && repos[0] === '*'
      ? undefined
      : { level: 'note', message: 'a Release can name any chart repository, so review that in pull requests' },
  roles: note("a project's roles are not converted; OWNERS files say who may approve a change"),
  sourceNamespaces: note('Applications that were created in the cluster alone are not converted'),
  permitOnlyProjectScopedClusters: note(
    'a cluster gets what its own directory holds; OWNERS files say who may change that',
  ),
  orphanedResources: note('objects that no unit has are not reported'),
  syncWindows: CONVERTED,
  signatureKeys: CONVERTED,
  sourceIntegrity: CONVERTED,
};
