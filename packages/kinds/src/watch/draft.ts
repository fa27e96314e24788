import type { Draft } from '@tenantry/catalog';
import { digestOf, errorAt, isError, type KubeObject, type WatchUnit } from '@tenantry/model';
import type { Contents } from '../ansible/contents.ts';
import { readContent, readHome, withNamedHome } from './content.ts';
import { conceal, unpassedWarnings } from './environment.ts';
import { readInvocation } from './invocation.ts';
import { withNamespaces } from './namespaces.ts';
import type { WatchEntry } from './parse.ts';
import { renamedWarnings, specKeysOf } from './renamed.ts';

export async function draftWatch(
  entry: WatchEntry,
  objects: readonly KubeObject[],
  contents: Contents,
): Promise<Draft<WatchUnit>> {
  const { groupKind, name, substituted } = entry;
  const { source, locate } = entry.document;
  const { home, errors: ofHome } = await readHome(entry, contents);
  const { settings, uses, errors: ofInvocation } = await readInvocation(entry, contents);
  const { spec, errors: ofNamespaces = [] } = entry.spec ? withNamespaces({ ...entry.spec, ...settings }, source) : {};
  const main = await readContent(entry, [], contents, [...home, ...uses]);
  const last = await readContent(entry, ['finalizer'], contents, [...home, ...uses]);
  if (!main?.variables) contents.skip(source);
  const problems = [
    ...entry.diagnostics,
    ...ofHome,
    ...ofInvocation,
    ...ofNamespaces,
    ...(main?.diagnostics ?? []),
    ...(last?.diagnostics ?? []),
  ];
  if (spec && !main)
    problems.push(errorAt(source, 'invalid-watch', 'there is nothing to run; give a playbook or a role'));
  if (spec?.finalizer && !last && Object.keys(spec.finalizer.vars).length === 0) {
    const message = "finalizer needs a playbook, a role, or vars by which the entry's own content knows to clean up";
    problems.push(errorAt(locate(['finalizer']), 'invalid-watch', message));
  }
  if (spec?.snakeCaseParameters) {
    const variables = new Map([...(last?.variables ?? []), ...(main?.variables ?? [])]);
    const given = { ...spec.vars, ...spec.finalizer?.vars };
    problems.push(...renamedWarnings(variables, given, specKeysOf(groupKind, objects)));
  }
  if (spec) {
    const read = [...((await last?.environment?.()) ?? []), ...((await main?.environment?.()) ?? [])];
    problems.push(...unpassedWarnings(new Map(read), spec));
  }

  const shown = problems.map((problem) => conceal(problem, substituted));
  const errors = shown.filter(isError);
  const content = errors.length > 0 ? undefined : main?.content;
  const linked = withNamedHome(home, main, last);
  const definition = spec &&
    content && {
      spec: linked.length > 0 ? { ...spec, home: linked } : spec,
      content,
      finalizerContent: spec.finalizer && (last?.content ?? content),
    };
  return {
    id: ['watch', groupKind, name].filter(Boolean).join('/'),
    body: { type: 'watch', source, definition, substituted },
    definitions: [],
    inputs: [digestOf(spec ?? entry.written), main?.content?.digest ?? '', last?.content?.digest ?? ''],
    errors,
    warnings: shown.filter((problem) => !isError(problem)),
  };
}
