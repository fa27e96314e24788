import { createCatalogReader } from '@tenantry/catalog';
import { ADDONS, KINDS } from '@tenantry/commands';
import { type Diagnostic, isError, type KubeObject, type Tree, writeYaml } from '@tenantry/model';
import { buildDesiredState, ChartRenders, diagnosticsOf, snapshotOfFiles } from '@tenantry/pipeline';
import type { Renderer } from '@tenantry/render';
import { withStandIns } from './ciphertext.ts';
import { type Cluster, type Context, idOf } from './model.ts';
import { releaseOf } from './release-file.ts';

export interface Rendering {
  /** By unit. Undefined for one that did not get as far as having objects. */
  units: Map<string, { objects: KubeObject[] | undefined; errors: Diagnostic[] }>;
  /** All, those of the settings included. */
  errors: Diagnostic[];
}

/** What Tenantry makes of each application, before anything is written. What is encrypted is a stand-in. */
export function renderApplications({ source, renderer }: Context, cluster: Cluster): Promise<Rendering> {
  const [trial, home] = [source.fork(), source.freePath('trial')];
  trial.write(`${home}/tenantry.yaml`, writeYaml({ name: 'trial', ...cluster.settings }));
  for (const application of cluster.applications)
    trial.write(`${home}/${idOf(application).replaceAll('/', '.')}.yaml`, writeYaml(releaseOf(application, home)));
  const tree = withStandIns(trial.layout.tree);
  // Builds are remembered by the ids of their files, and these have other content.
  const files = new Map(
    Array.from(tree.files, ([path, file]) => [
      path,
      {
        type: file.type,
        get oid() {
          return `${file.oid}+`;
        },
      },
    ]),
  );
  return renderInstance({ ...tree, files }, home, renderer);
}

/** As `check` does, except that a chart that cannot be had without the network is no error. */
export async function renderInstance(tree: Tree, path: string, renderer: Renderer): Promise<Rendering> {
  const snapshot = await snapshotOfFiles('.', tree, createCatalogReader({ kinds: KINDS }), path);
  const options = { addons: ADDONS, renderer, charts: new ChartRenders(renderer), isDue: () => true };
  const state = await buildDesiredState(snapshot, options);
  const counts = (diagnostic: Diagnostic): boolean => isError(diagnostic) && diagnostic.code !== 'chart-fetch-failed';
  const units = Array.from(state.units, ([id, { unit, manifests, hooks = [], diagnostics }]) => {
    const objects = manifests && [...manifests, ...hooks].map(({ object }) => object);
    return [id, { objects, errors: [...unit.errors, ...diagnostics].filter(counts) }] as const;
  });
  return { units: new Map(units), errors: diagnosticsOf(state, () => true).filter(counts) };
}
