import { contentOf } from '@tenantry/kube';
import { type JsonObject, type KubeObject, listAt, textAt, valueAt } from '@tenantry/model';

/** One Ansible host. Kubernetes names hold no underscore, so a name made of them and its kind is unique. */
export interface Host {
  name: string;
  groups: string[];
  /** How Ansible reaches it. */
  connection: JsonObject;
  /** Read from the cluster, and so written by tenants. */
  facts: JsonObject;
}

const LOCAL = { ansible_connection: 'local', ansible_python_interpreter: '{{ ansible_playbook_python }}' };

export function tenantHosts(tenant: KubeObject): Host[] {
  const flavor = textAt(tenant, 'spec', 'flavorRef', 'name');
  const facts = {
    flavor,
    state: textAt(tenant, 'status', 'state'),
    load_balancer_ip: textAt(tenant, 'status', 'loadBalancerIP'),
  };
  const host = hostOf('tenant', tenant, { ...facts, object_namespace: tenant.metadata.name });
  return [{ ...host, groups: [...host.groups, ...(flavor ? [`flavor_${flavor}`] : [])] }];
}

export function containerHosts(pod: KubeObject): Host[] {
  return listAt(pod, 'status', 'containerStatuses').map((status) => {
    const container = textAt(status, 'name') ?? '';
    const host = hostOf('pod', pod, {
      pod_name: pod.metadata.name,
      pod_uid: pod.metadata.uid,
      pod_node_name: textAt(pod, 'spec', 'nodeName'),
      pod_host_ip: textAt(pod, 'status', 'hostIP'),
      pod_ip: textAt(pod, 'status', 'podIP'),
      pod_phase: textAt(pod, 'status', 'phase'),
      container_name: container,
      container_image: textAt(status, 'image'),
      container_state: ['Running', 'Terminated', 'Waiting'].find((state) =>
        valueAt(status, 'state', state.toLowerCase()),
      ),
      container_ready: valueAt(status, 'ready'),
    });
    const connection = {
      ansible_connection: 'kubernetes.core.kubectl',
      ansible_kubectl_namespace: pod.metadata.namespace,
      ansible_kubectl_pod: pod.metadata.name,
      ansible_kubectl_container: container,
      ansible_remote_tmp: '/tmp',
    };
    return { ...host, name: `${host.name}_${container}`, connection };
  });
}

export function serviceHosts(service: KubeObject): Host[] {
  const spec = (field: string): JsonObject[string] => valueAt(service, 'spec', field);
  return [
    hostOf('service', service, {
      type: spec('type'),
      ports: spec('ports'),
      selector: spec('selector'),
      cluster_ip: spec('clusterIP'),
      external_name: spec('externalName'),
      external_ips: spec('externalIPs'),
      external_traffic_policy: spec('externalTrafficPolicy'),
      health_check_node_port: spec('healthCheckNodePort'),
      load_balancer_ip: spec('loadBalancerIP'),
      load_balancer: valueAt(service, 'status', 'loadBalancer', 'ingress'),
    }),
  ];
}

export function routeHosts(route: KubeObject): Host[] {
  // `port` is a reserved word of Ansible.
  const facts = {
    host: textAt(route, 'spec', 'host'),
    path: textAt(route, 'spec', 'path'),
    target_port: valueAt(route, 'spec', 'port', 'targetPort'),
  };
  return [hostOf('route', route, { ...facts, service: textAt(route, 'spec', 'to', 'name') })];
}

function hostOf(type: string, object: KubeObject, facts: JsonObject): Host {
  const { name, namespace, labels = {}, annotations = {} } = contentOf(object).metadata;
  const places = namespace ? [`namespace_${namespace}`, `namespace_${namespace}_${type}s`] : [];
  return {
    name: [type, namespace, name].filter(Boolean).join('_'),
    groups: [`${type}s`, ...places, ...Object.entries(labels).map(([key, value]) => `label_${key}_${value}`)],
    connection: LOCAL,
    facts: {
      object_type: type,
      object_name: name,
      object_namespace: namespace,
      uid: object.metadata.uid,
      labels,
      annotations,
      ...facts,
    },
  };
}
