import { createNetwork, type Network } from '@tenantry/net';
import { openSource, type Snapshot } from '@tenantry/pipeline';
import { createRenderer, type Renderer } from '@tenantry/render';
import type { Scope } from '../scope.ts';
import { readSecret } from '../secrets.ts';

export interface SourceOptions {
  ref?: string;
  path?: string;
  unit?: string[];
  helm?: string;
  caFile?: string;
}

interface Workspace {
  network: Network;
  snapshot: Snapshot;
  renderer: Renderer;
}

/** What every command that reads a repository needs. */
export async function openWorkspace(scope: Scope, source: string, options: SourceOptions): Promise<Workspace> {
  const { env } = process;
  const { ref, path, helm, caFile } = options;
  const token = readSecret(env, 'TENANTRY_GIT_TOKEN') ?? readSecret(env, 'TENANTRY_FORGE_TOKEN');
  const network = scope.use(createNetwork({ env, caFile }));
  const snapshot = scope.use(await openSource({ source, ref, path, token, network }));
  return { network, snapshot, renderer: scope.use(createRenderer({ helm, env })) };
}
