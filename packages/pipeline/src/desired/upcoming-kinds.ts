import { apiVersionsOf, isCrd } from '@tenantry/model';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import { type BuildContext, resolveUnits } from './resolve-units.ts';

type Render = (units: readonly ResolvedUnit[], context: BuildContext) => Promise<readonly ResolvedUnit[]>;

/**
 * Resolves and renders the units. Charts are told of the kinds that the commit's CRDs are about to add, so that a
 * check, a preview and the first apply all give what the cluster will settle on.
 */
export async function renderWithUpcomingKinds(start: BuildContext, render: Render): Promise<readonly ResolvedUnit[]> {
  const written = await resolveUnits(start);
  const context = withKindsOf(written, start);
  const first = await render(context === start ? written : await resolveUnits(context), context);
  const informed = withKindsOf(first, context);
  if (informed === context) return first;

  const second = await render(await resolveUnits(informed), informed);
  // A chart may leave out a CRD that it takes to be there already.
  return first.map((unit, index) => {
    const again = second[index] ?? unit;
    return namesDefinedBy(again).length < namesDefinedBy(unit).length ? unit : again;
  });
}

/** The same context if the units add nothing. */
function withKindsOf(units: readonly ResolvedUnit[], context: BuildContext): BuildContext {
  const { live, renderContext } = context;
  const { capabilities } = renderContext;
  const upcoming = units
    .filter(({ unit, due, blockingReason }) => (due || !live) && !blockingReason && !unit.suspended && !unit.team)
    .flatMap(namesDefinedBy);
  if (!capabilities || upcoming.length === 0) return context;
  const apiVersions = [...new Set([...capabilities.apiVersions, ...upcoming])].sort();
  if (apiVersions.length === capabilities.apiVersions.length) return context;
  return { ...context, renderContext: { ...renderContext, capabilities: { ...capabilities, apiVersions } } };
}

function namesDefinedBy({ manifests = [] }: ResolvedUnit): string[] {
  return manifests.flatMap(({ object }) => (isCrd(object) ? apiVersionsOf(object) : []));
}
