import { dirname, join } from 'node:path';
import { CALLBACK_NAME, CALLBACKS, FALLBACK_COLLECTIONS } from './assets.ts';
import { searchPath, type Variables } from './environment.ts';
import type { Installation } from './installation.ts';
import { allowing, type Launcher } from './process.ts';
import type { RequirementsCache } from './requirements.ts';
import type { PackedContent } from './types.ts';
import type { WarmInterpreter } from './warm.ts';
import type { Workspace } from './workspace.ts';

/** What a run or a check has to work with. */
export interface Job {
  content: PackedContent;
  workspace: Workspace;
  launcher: Launcher;
  installation: Installation;
  inherited: Variables;
  requirements: RequirementsCache;
  warm: WarmInterpreter;
}

const EMPTY_KUBECONFIG = '{"apiVersion":"v1","kind":"Config","clusters":[],"contexts":[],"users":[]}';

/** With these, Ansible finds everything and may read it. */
export interface Prepared {
  env: Variables;
  launcher: Launcher;
}

/** Installs the content's requirements. */
export async function prepare(job: Job, kubeconfigText = EMPTY_KUBECONFIG): Promise<Prepared> {
  const { content, workspace, launcher, installation, inherited, requirements } = job;
  const at = (...path: string[]): string => join(workspace.root, ...path);
  const kubeconfig = await workspace.write('kubeconfig', kubeconfigText);
  const env = {
    ...inherited,
    HOME: at('home'),
    TMPDIR: at('tmp'),
    KUBECONFIG: kubeconfig,
    K8S_AUTH_KUBECONFIG: kubeconfig,
    ANSIBLE_HOME: at('home', '.ansible'),
    ANSIBLE_FORCE_COLOR: 'false',
    ANSIBLE_NOCOLOR: 'true',
  };
  const installed = await requirements.install(content, { workspace, launcher, env, installation });
  const { entry, rolesPaths } = content;
  const ownRole = entry.type === 'role' && 'path' in entry.role ? [dirname(workspace.inProject(entry.role.path))] : [];
  const paths = {
    ANSIBLE_ROLES_PATH: searchPath(
      ...ownRole,
      ...rolesPaths.map((path) => workspace.inProject(path)),
      installed && join(installed, 'roles'),
      inherited.ANSIBLE_ROLES_PATH,
    ),
    ANSIBLE_COLLECTIONS_PATH: searchPath(
      workspace.inProject('collections'),
      installed && join(installed, 'collections'),
      inherited.ANSIBLE_COLLECTIONS_PATH,
      // Ansible would look here by itself, but only after the fallback.
      installation.sitePackages,
      at(FALLBACK_COLLECTIONS),
    ),
  };
  return { env: { ...env, ...paths }, launcher: allowing(launcher, { read: installed ? [installed] : [] }) };
}

export function callbackVariables({ workspace, inherited }: Job): Variables {
  return {
    ANSIBLE_STDOUT_CALLBACK: CALLBACK_NAME,
    ANSIBLE_CALLBACK_PLUGINS: searchPath(join(workspace.root, CALLBACKS), inherited.ANSIBLE_CALLBACK_PLUGINS),
  };
}
