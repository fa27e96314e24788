import { type Diagnostic, errorAt, isDnsLabel, type SourceLocation, type WatchSpec } from '@tenantry/model';

/** Settles `namespaces`, which `WATCH_NAMESPACE` gives unless the entry does. A role finds them in that variable. */
export function withNamespaces(spec: WatchSpec, at: SourceLocation): { spec: WatchSpec; errors: Diagnostic[] } {
  const listed = spec.env?.WATCH_NAMESPACE?.split(',').map((name) => name.trim());
  const namespaces = [...new Set(spec.namespaces ?? listed?.filter(Boolean))].sort();
  if (namespaces.length === 0) return { spec, errors: [] };
  const message = 'WATCH_NAMESPACE must hold names of namespaces, separated by commas';
  return {
    spec: { ...spec, namespaces, env: { ...spec.env, WATCH_NAMESPACE: namespaces.join() } },
    errors: spec.namespaces || namespaces.every(isDnsLabel) ? [] : [errorAt(at, 'invalid-watch', message)],
  };
}
