import { changedVarFault, type Definition, type Vars, varsSchema } from '@tenantry/catalog';
import { decodeText, type Diagnostic, errorAt, type Json, memoized, type Tree, valueAt } from '@tenantry/model';

/** The instance's vars, with a Release's own over them. */
export function withOwnVars(ofInstance: Vars, spec: Json | undefined): Vars {
  const own = ownVarsIn(spec);
  return own.size > 0 ? new Map([...ofInstance, ...own]) : ofInstance;
}

/** The same object while neither changes, as what is substituted is remembered by it. */
export const varsOf = memoized((ofInstance: Vars, { manifest }: Definition) =>
  withOwnVars(ofInstance, manifest.object.spec),
);

export async function ownVarErrors({ manifest, locate }: Definition, tree: Tree): Promise<Diagnostic[]> {
  const { spec } = manifest.object;
  const own = ownVarsIn(spec);
  if (own.size > 0 && valueAt(spec, 'substitute') !== true)
    return [errorAt(locate(['spec', 'vars']), 'invalid-release', 'vars have no effect without "substitute: true"')];
  const errors: Diagnostic[] = [];
  for (const entry of [...own].filter(([, value]) => typeof value !== 'string')) {
    const at = locate(['spec', 'vars', entry[0]]);
    const fault = changedVarFault(entry, at, decodeText(await tree.read(at.file)) ?? '');
    if (fault) errors.push(errorAt(at, 'invalid-release', fault));
  }
  return errors;
}

function ownVarsIn(spec: Json | undefined): Vars {
  const written = valueAt(spec, 'vars');
  return new Map(written ? Object.entries(varsSchema.safeParse(written).data ?? {}) : []);
}
