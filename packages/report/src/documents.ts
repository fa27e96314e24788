import {
  type Change,
  type JsonObject,
  type KubeObject,
  type Preview,
  type Result,
  stringifyJson,
  unicodeEscape,
  writeYaml,
} from '@tenantry/model';

/** What `-o json` prints. Fields are picked by name, so that an object's content cannot slip in. */
export function formatJson({
  revision,
  base,
  conflicts,
  unconfirmed,
  rollout,
  rollouts,
  units,
  diagnostics,
}: Result & Partial<Preview>): string {
  return jsonText({
    revision,
    base,
    conflicts,
    unconfirmed,
    rollout,
    rollouts,
    units: units.map(({ id, state, message, suspension, changes, runsBecause, controller, hooks, drift, run }) => {
      return {
        id,
        state,
        message,
        suspension,
        changes: changes.map(changeEntry),
        runsBecause,
        controller,
        hooks,
        drift,
        run,
      };
    }),
    diagnostics: diagnostics.map(({ severity, code, file, line, column, message }) => {
      return { severity, code, file, line, column, message };
    }),
  });
}

/** What `render` prints: YAML documents, or one Kubernetes List. */
export function formatObjects(objects: readonly KubeObject[], format: 'yaml' | 'json'): string {
  if (format === 'json') return jsonText({ apiVersion: 'v1', kind: 'List', items: objects });
  return objects.map((object) => `---\n${writeYaml(object)}`).join('');
}

/** One List, in either format. */
export function formatList(items: readonly JsonObject[], format: 'yaml' | 'json'): string {
  const list = { kind: 'List', apiVersion: 'v1', metadata: {}, items: [...items] };
  return format === 'json' ? jsonText(list) : writeYaml(list);
}

function changeEntry(change: Change): Change {
  const { action, apiVersion, kind, namespace, name, adopted, replaced, unvalidated, drift, grace, loses } = change;
  return { action, apiVersion, kind, namespace, name, adopted, replaced, unvalidated, drift, grace, loses };
}

/** JSON allows the upper control characters raw, and a terminal would obey them. */
export function jsonText(document: unknown): string {
  return `${stringifyJson(document, 2).replace(/[\x7f-\x9f]/g, unicodeEscape)}\n`;
}
