import { delimiter, join } from 'node:path';
import type { AnsibleOptions } from './types.ts';

export type Variables = Readonly<Record<string, string>>;

const ALLOWED = [
  /^(PATH|TZ|LANG|LANGUAGE|LC_[A-Z]+|PYTHONPATH|PYTHONUSERBASE)$/,
  /^(HTTPS?|ALL|NO)_PROXY$/i,
  /^(SSL_CERT_FILE|SSL_CERT_DIR|REQUESTS_CA_BUNDLE|CURL_CA_BUNDLE|GIT_SSL_CAINFO)$/,
  /^ANSIBLE_/,
];

/** What Ansible may know of our environment. Its HOME is private, so what is installed in ours is named outright. */
export function inheritedVariables({ env, childEnv }: Pick<AnsibleOptions, 'env' | 'childEnv'>): Variables {
  const allowed = Object.entries(env).filter(
    (entry): entry is [string, string] => entry[1] !== undefined && ALLOWED.some((pattern) => pattern.test(entry[0])),
  );
  const ansibleHome = env.ANSIBLE_HOME ?? (env.HOME && join(env.HOME, '.ansible'));
  const installed = (kind: string): string =>
    searchPath(ansibleHome && join(ansibleHome, kind), `/usr/share/ansible/${kind}`);
  return withLoopbackDirect({
    ANSIBLE_COLLECTIONS_PATH: installed('collections'),
    ANSIBLE_ROLES_PATH: searchPath(installed('roles'), '/etc/ansible/roles'),
    ...(env.HOME && process.platform === 'linux' && { PYTHONUSERBASE: join(env.HOME, '.local') }),
    ...Object.fromEntries(allowed),
    ...childEnv,
  });
}

/** Whether a run gets this variable from us, where we have it. */
export function reachesAnsible(name: string): boolean {
  return /^(HOME|TMPDIR|(K8S_AUTH_)?KUBECONFIG)$/.test(name) || ALLOWED.some((pattern) => pattern.test(name));
}

/** A run's own roles and collections come before the installed ones, and do not hide them. */
export function withOwnVariables(inherited: Variables, own: Variables = {}): Variables {
  const paths = ['ANSIBLE_COLLECTIONS_PATH', 'ANSIBLE_ROLES_PATH'].map(
    (name) => [name, searchPath(own[name], inherited[name])] as const,
  );
  return { ...inherited, ...own, ...Object.fromEntries(paths) };
}

export function searchPath(...directories: (string | undefined)[]): string {
  return directories.filter(Boolean).join(delimiter);
}

/** A watch reaches the cluster through a port on loopback, and Python would send even that to a proxy. */
function withLoopbackDirect(variables: Variables): Variables {
  if (!Object.keys(variables).some((name) => /^(HTTPS?|ALL)_PROXY$/i.test(name))) return variables;
  const given = variables.no_proxy ?? variables.NO_PROXY;
  const direct = given === '*' ? given : [given, 'localhost', '127.0.0.1'].filter(Boolean).join();
  return { ...variables, no_proxy: direct, NO_PROXY: direct };
}
