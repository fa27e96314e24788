import { summarize } from '@tenantry/model';
import { Findings } from '../findings.ts';
import { type Application, type Context, idOf } from '../model.ts';
import { renderApplications } from '../render.ts';
import { firstDifference } from './compare.ts';
import { type Form, formsOf, provideKustomization, specOf } from './kustomization.ts';
import { markPatchesOf } from './marks.ts';
import type { Sync } from './objects.ts';
import type { Vars } from './vars.ts';
import { escaped, withheld, withheldIn } from './withheld.ts';

/** A cluster's Kustomizations that have objects of their own, each with its Release, whose spec is yet to be filled in. */
export interface Candidates {
  vars: Vars;
  releases: ReadonlyMap<Sync, Application>;
}

/**
 * Gives each Release the first form in which Tenantry renders what Flux builds. All are tried again until none changes,
 * as a kustomization that one adds to a directory is there for the others too.
 */
export async function chooseForms(context: Context, clusters: readonly Candidates[]): Promise<void> {
  const { findings } = context;
  const left = new Map(clusters.flatMap(({ releases }) => [...releases.keys()].map((sync) => [sync, formsOf(sync)])));
  /** One that has run out of forms keeps its overlay, for a person to edit. */
  const formOf = (sync: Sync): Form => left.get(sync)?.[0] ?? 'overlay';

  for (let isSettled = false; !isSettled;) {
    isSettled = true;
    const trial = { ...context, source: context.source.fork(), findings: new Findings() };
    for (const sync of left.keys()) provideKustomization(trial, sync, formOf(sync));
    for (const { vars, releases } of clusters) {
      const open = [...releases].filter(([sync]) => !sync.isPartial && left.get(sync)?.length);
      const applications = open.map(([sync, { origin, name, namespace }]) => ({
        origin,
        name,
        namespace,
        spec: specOf(trial, sync, formOf(sync), { name, vars, marks: [] }),
      }));
      const names = withheldIn(open.flatMap(([sync]) => sync.objects.map(({ object }) => object)));
      const settings = {
        vars: { ...vars, ...Object.fromEntries(names.map((name) => [name, withheld(`\${${name}}`)])) },
      };
      const { units } = await renderApplications(trial, { name: 'trial', applications, settings });
      for (const [sync, application] of open) {
        const { objects = [], errors = [] } = units.get(idOf(application)) ?? {};
        const differing = firstDifference(sync, objects, application.namespace);
        if (!differing) continue;
        isSettled = false;
        left.get(sync)?.shift();
        if (left.get(sync)?.length) continue;
        const advice = 'look for "$$" and empty vars in it, and compare "tenantry render" with "flux build"';
        const cause =
          errors.length > 0
            ? summarize(errors)
            : `${differing.kind} ${escaped(differing.metadata.name)} differs; ${advice}`;
        findings.edit(application.origin, [], `its Release does not give the objects that Flux builds: ${cause}`);
      }
    }
  }

  for (const sync of left.keys()) provideKustomization(context, sync, formOf(sync));
  for (const { vars, releases } of clusters) {
    for (const [sync, application] of releases) {
      const marks = markPatchesOf(findings, sync.definition, 'ignore');
      application.spec = specOf(context, sync, formOf(sync), { name: application.name, vars, marks });
      if (formOf(sync) === 'built')
        findings.note(
          application.origin,
          [],
          'Tenantry would build other objects from these files than Flux does, so the objects are written out under built/',
        );
    }
  }
}
