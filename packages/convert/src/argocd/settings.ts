import { Annotation } from '@tenantry/model';
import type { Context } from '../model.ts';

const FILES = /\.(?:ya?ml|json|env|tf|tpl)$/;

/** The keys of `argocd-cm` that may matter, and the operator's fields for them, where a value or the line's end follows. */
const KEYS =
  /(?<![\w-])(?:resource\.(?:customizations|exclusions|inclusions|compareoptions)|kustomize\.buildOptions|globalProjects|kustomizeBuildOptions|resource(?:Customizations|HealthChecks|IgnoreDifferences|Actions|Exclusions|Inclusions))(?:\.[\w.*/-]+)?(?=["']?\s*(?:[:=,}]|$))/g;

const HEALTH = 'health checks in Lua are not run; write those that you need as "health" rules in tenantry.yaml';
const IGNORED = `what Argo CD ignored in all Applications is kept equal to git; name the fields that others change in the annotation ${Annotation.ignoreFields}`;
const OTHER = 'this tunes Argo CD itself or gives it actions, and is not converted; use kubectl for an action';

/** The first that matches a key holds. */
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^resource\.?customizations$/i, `${HEALTH}. And ${IGNORED}`],
  [/^resource(?:\.customizations\.health\.|HealthChecks)/, HEALTH],
  [/^resource(?:\.customizations\.(?:ignoreDifferences|knownTypeFields)\.|\.compareoptions|IgnoreDiff)/, IGNORED],
  [/^resource\.?(?:ex|in)clusions/i, 'objects of every kind are applied; remove from git those that Argo CD left out'],
  [/^kustomize/, 'kustomize runs without these options; "tenantry check" names what no longer builds, and what to do'],
  [/^globalProjects/, "a global project's limits are not converted; confine its Releases in a team's directory"],
];

/**
 * Lists the settings that hold for all Applications. Argo CD's own installation is often in no Application, and has them in
 * a ConfigMap, a patch, a generator or a chart's values, even within a text. So every file is searched line by line.
 */
export async function reportSettings({ source, findings }: Context): Promise<void> {
  for (const file of source.filesIn('.').filter((each) => FILES.test(each) && !source.isSymlink(each))) {
    const lines = (await source.text(file))?.split('\n') ?? [];
    for (const [index, line] of lines.entries()) {
      // A Helm parameter escapes the dots of a key.
      const code = line.replace(/(?:^|\s)#.*/, '').replaceAll('\\', '');
      for (const { 0: key, index: offset } of code.matchAll(KEYS)) {
        const at = { file, line: index + 1, column: offset + 1 };
        const origin = { kind: 'ConfigMap', name: 'argocd-cm', document: { value: key, source: at, locate: () => at } };
        findings.note(origin, at, ADVICE.find(([pattern]) => pattern.test(key))?.[1] ?? OTHER);
      }
    }
  }
}
