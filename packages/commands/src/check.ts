import type { Ansible } from '@tenantry/ansible';
import { writeOrderOf } from '@tenantry/apply';
import { checkWithAnsible, installationWarnings } from '@tenantry/kinds';
import {
  describeRef,
  type Diagnostic,
  type Environment,
  errorAt,
  type KubeObject,
  type Manifest,
  refOf,
  type Result,
  type UnitResult,
} from '@tenantry/model';
import {
  buildDesiredState,
  ChartRenders,
  chartVersionWarnings,
  diagnosticsOf,
  type ResolvedUnit,
  selectionOf,
  type Snapshot,
  tidy,
  type Watchful,
} from '@tenantry/pipeline';
import type { Renderer } from '@tenantry/render';
import { ADDONS } from './addons.ts';

export interface CheckOptions extends Watchful {
  renderer: Renderer;
  units?: readonly string[];
}

/**
 * Validates and renders with no cluster. The objects come in an order in which kubectl can apply them, and then
 * the hooks. Give it `ansible` only for a source that is trusted. With `env`, it says what the Ansible on that PATH lacks.
 */
export async function checkSnapshot(
  snapshot: Snapshot,
  options: CheckOptions & {
    ansible?: Ansible;
    env?: Environment;
    comparedWith?: Snapshot;
    omitsPlaceholders?: boolean;
  },
): Promise<{ result: Result; objects: KubeObject[] }> {
  const { catalog } = snapshot;
  const isSelected = selectionOf(options.units, catalog);
  const desiredState = await buildDesiredState(snapshot, {
    addons: ADDONS,
    ...options,
    charts: new ChartRenders(options.renderer),
    isDue: isSelected,
  });
  options.signal?.throwIfAborted();

  const chosen = [...desiredState.units.values()].filter(({ unit }) => isSelected(unit.id));
  const selected = options.ansible ? await checkWithAnsible(snapshot, chosen, options.ansible) : chosen;
  const checked = new Map([...desiredState.units, ...selected.map((each) => [each.unit.id, each] as const)]);
  const units = selected.map(({ unit, blockingReason }): UnitResult => ({
    id: unit.id,
    state: blockingReason?.state ?? 'Ready',
    message: blockingReason?.message ?? '',
    changes: [],
  }));
  const rendered = selected.filter(({ blockingReason }) => !blockingReason);
  const objectsOf = (manifests: readonly Manifest[] = []): KubeObject[] =>
    manifests.flatMap(({ object, hasPlaceholders }) => (hasPlaceholders && options.omitsPlaceholders ? [] : [object]));
  const objects = rendered.flatMap(({ manifests }) => objectsOf(manifests));
  const omissions = options.omitsPlaceholders ? rendered.flatMap(placeholderErrors) : [];
  const versions = options.comparedWith ? await chartVersionWarnings(options.comparedWith, snapshot) : [];
  const lacking = options.env ? await installationWarnings(chosen, options.env) : [];
  return {
    result: {
      revision: catalog.revision,
      units,
      diagnostics: tidy([
        ...diagnosticsOf({ ...desiredState, units: checked }, isSelected),
        ...versions,
        ...lacking,
        ...omissions,
      ]),
    },
    objects: [
      ...objects.sort((left, right) => writeOrderOf(left) - writeOrderOf(right)),
      ...rendered.flatMap(({ helm, hooks }) => [...objectsOf(helm?.hooks), ...objectsOf(hooks)]),
    ],
  };
}

function placeholderErrors({ unit, manifests = [], hooks = [], helm }: ResolvedUnit): Diagnostic[] {
  const [first, ...others] = [...manifests, ...hooks, ...(helm?.hooks ?? [])].filter(
    ({ hasPlaceholders }) => hasPlaceholders,
  );
  if (!first) return [];
  const subject = `${describeRef(refOf(first.object))}${others.length > 0 ? ` and ${others.length} more` : ''}`;
  const message = `${subject}: left out, as placeholders would overwrite the cluster's generated or secret values; --placeholders prints them`;
  return [errorAt(unit.source, 'has-placeholders', message)];
}
