/** Three operators that between them use what the Operator SDK's own test operators do. */

const HERE = "namespace: '{{ ansible_operator_meta.namespace }}'";

function crd(kind: string, plural: string): object {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    metadata: { name: `${plural}.bake.example` },
    spec: {
      group: 'bake.example',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }],
    },
  };
}

export const CRDS = [crd('Recipe', 'recipes'), crd('Oven', 'ovens')];

/** Configured as an image would be. It asks for a second run, and reports metrics in that. */
const RECIPES = {
  'recipes/watches.yaml': `
- group: bake.example
  version: v1
  kind: Recipe
  playbook: playbooks/recipe.yml
  snakeCaseParameters: false
  selector: {matchExpressions: [{key: approved, operator: Exists, values: []}]}
  vars: {own: '{{ ansible_operator_meta }}'}
  env: {ANSIBLE_INVENTORY: /opt/ansible/inventory}
  ansibleArgs: [--vault-password-file, /opt/ansible/password]
`,
  'recipes/ansible.cfg': `[defaults]
stdout_callback = yaml
filter_plugins = /opt/ansible/plugins/filter
library = /opt/ansible/not-there
remote_tmp = /tmp/not-writable
`,
  'recipes/password': 'open-sesame\n',
  'recipes/inventory/hosts':
    '[kitchen]\n127.0.0.1 ansible_connection=local\n[all:vars]\nansible_python_interpreter=/usr/local/bin/python3\n',
  'recipes/inventory/group_vars/kitchen.yml': 'cook: ada\n',
  'recipes/plugins/filter/loud.py': `class FilterModule:
    def filters(self):
        return {"loud": lambda text: text.upper() + "!"}
`,
  // As the real one does, this fails without the SDK beside it.
  'recipes/collections/ansible_collections/operator_sdk/util/plugins/modules/osdk_metric.py': '#!/bin/false\n',
  'recipes/playbooks/secret.yml': `$ANSIBLE_VAULT;1.1;AES256
33363138363564373032373563636165646264353339323032383964636364636535373736343061
3837353461316563303866343734383935363732353764660a303961373537613432373366663335
30393131663130316363343165323639346239363139666661333235396264636565616166666534
3730643231343434320a396333303231373565356664313139373139616663383936346637306438
61353733376331346661303435303766666430303531373261633763333833323031
`,
  'recipes/playbooks/recipe.yml': `
- hosts: kitchen
  collections: [kubernetes.core]
  tasks:
    - include_vars: secret.yml
    - k8s_exec: {namespace: default, pod: mixer, command: knead well}
      register: said
    - k8s_log: {namespace: default, name: mixer}
      register: logged
    - k8s:
        definition:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: '{{ own.name }}', namespace: '{{ own.namespace }}'}
          data:
            cook: '{{ cook | loud }}'
            time: '{{ bakingTime }}'
            recipe: '{{ recipe }}'
            verbosity: 'level {{ ansible_verbosity }}'
            worker: "{{ lookup('env', 'POD_NAME') }}"
            pod: '{{ said.stdout }}, {{ logged.log }}'
- hosts: localhost
  collections: [operator_sdk.util]
  tasks:
    - osdk_metric: {name: loaves, description: Loaves, counter: {increment: true}}
    - osdk_metric:
        name: '{{ item.name }}'
        description: A metric
        counter: '{{ item.counter | default(omit) }}'
        gauge: '{{ item.gauge | default(omit) }}'
        histogram: '{{ item.histogram | default(omit) }}'
        summary: '{{ item.summary | default(omit) }}'
      loop:
        - {name: crumbs, counter: {}}
        - {name: steam, gauge: {}}
        - {name: crust, histogram: {}}
        - {name: proof, summary: {}}
        - {name: loaves, counter: {add: 3}}
        - {name: heat, gauge: {set: 200}}
        - {name: heat, gauge: {add: 30}}
        - {name: flour, gauge: {subtract: 4}}
        - {name: baked_at, gauge: {set_to_current_time: true}}
        - {name: weight, histogram: {observe: 6}}
        - {name: rise, summary: {observe: 8}}
        - {name: tenantry_units, gauge: {set: 1}}
`,
};

/** Makes objects in and beyond its namespace, writes its own status, and has a finalizer. */
const OVENS = {
  'ovens/watches.yaml': `
- group: bake.example
  version: v1
  kind: Oven
  role: oven
  watchClusterScopedResources: true
  blacklist: [{group: '', version: v1, kind: ConfigMap}]
  finalizer: {name: bake.example/cool, role: cool}
`,
  'ovens/requirements.yml': `
collections:
  - {name: operator_sdk.util, version: '0.5.0'}
  - {name: cloud.common, version: '3.0.0'}
  - {name: kubernetes.core, version: '>=2.3.2'}
`,
  'ovens/roles/oven/defaults/main.yml': 'shelves: 1\n',
  'ovens/roles/oven/tasks/main.yml': `
- kubernetes.core.k8s:
    definition:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: oven, ${HERE}}
        spec:
          replicas: '{{ shelves }}'
          selector: {matchLabels: {app: oven}}
          template: {metadata: {labels: {app: oven}}, spec: {containers: [{name: main, image: oven}]}}
      - {apiVersion: v1, kind: Namespace, metadata: {name: pantry, labels: {door: shut}}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: shelf, namespace: pantry}}
- operator_sdk.util.k8s_status:
    api_version: bake.example/v1
    kind: Oven
    name: '{{ ansible_operator_meta.name }}'
    ${HERE}
    status:
      hasApps: "{{ 'apps' in lookup('kubernetes.core.k8s', cluster_info='api_groups', kubeconfig=lookup('env', 'K8S_AUTH_KUBECONFIG')) }}"
`,
  'ovens/roles/cool/tasks/main.yml': `
- kubernetes.core.k8s: {api_version: v1, kind: ConfigMap, name: shelf, namespace: pantry, state: absent}
`,
};

/** A collection's role, for a core kind in one namespace. It copies the keys of a Secret. */
const KEYS = {
  'keys/watches.yaml': `
- {version: v1, group: '', kind: Secret, role: bake.tools.keys, manageStatus: false, env: {WATCH_NAMESPACE: default}}
`,
  'keys/collections/ansible_collections/bake/tools/roles/keys/tasks/main.yml': `
- kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: '{{ ansible_operator_meta.name }}', ${HERE}}
      data: {keys: "{{ __secret.data | sort | join(' ') }}"}
  register: copy
- operator_sdk.util.requeue_after: {time: 1s}
  when: copy.changed
`,
};

export const OPERATORS = { 'tenantry.yaml': 'name: bakery\n', ...RECIPES, ...OVENS, ...KEYS };
