import { type Json, type JsonObject, mapAt, textAt } from '@tenantry/model';
import { normalized } from './definitions.ts';

/** A cluster that Argo CD knows. */
export interface KnownCluster {
  name: string;
  server: string;
  project: string;
  labels: JsonObject;
  annotations: JsonObject;
}

export const IN_CLUSTER: KnownCluster = {
  name: 'in-cluster',
  server: 'https://kubernetes.default.svc',
  project: '',
  labels: {},
  annotations: {},
};

/** Undefined if the Secret does not show its name and server, as when they are encrypted. */
export function clusterIn(secret: Json): KnownCluster | undefined {
  const read = (key: string): string =>
    textAt(secret, 'stringData', key) ?? Buffer.from(textAt(secret, 'data', key) ?? '', 'base64').toString();
  const [name, server, project] = [read('name'), read('server'), read('project')];
  if (!name || !/^https?:\/\//.test(server)) return undefined;
  const [labels, annotations] = [mapAt(secret, 'metadata', 'labels'), mapAt(secret, 'metadata', 'annotations')];
  return { name, server, project, labels, annotations };
}

/** The name of the instance that a destination becomes. */
export function instanceOf(destination: Json | undefined, known: readonly KnownCluster[]): string {
  const [name, server] = [textAt(destination, 'name'), textAt(destination, 'server') ?? IN_CLUSTER.server];
  const isIt = (cluster: KnownCluster): boolean =>
    name ? cluster.name === name : hostOf(cluster.server) === hostOf(server);
  const found = [...known, IN_CLUSTER].find(isIt);
  const first = found && (known.find((each) => hostOf(each.server) === hostOf(found.server)) ?? found);
  return normalized((first?.name ?? (name || hostOf(server))).replaceAll('.', '-').slice(0, 63)) || 'cluster';
}

function hostOf(server: string): string {
  return server.replace(/^\w+:\/\/|(?::443)?\/*$/g, '').replace(/\.svc\.cluster\.local$/, '.svc');
}
