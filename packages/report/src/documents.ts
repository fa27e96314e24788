import {
  type Change,
  type Diagnostic,
  type JsonObject,
  type KubeObject,
  type Preview,
  type Result,
  stringifyJson,
  unicodeEscape,
  writeYaml,
} from '@tenantry/model';
import { type InstanceReport, sharedDiagnostics } from './fleet.ts';

/** What `-o json` prints. Fields are picked by name, so that an object's content cannot slip in. */
export function formatJson(result: Result & Partial<Preview>): string {
  return jsonText({ ...resultEntry(result), diagnostics: result.diagnostics.map(diagnosticEntry) });
}

/** The same with `--all`. A fault that instances share is listed once. */
export function formatFleetJson(reports: readonly InstanceReport[]): string {
  return jsonText({
    instances: reports.map(({ instance, path, result, failure }) => ({
      instance,
      path,
      failure,
      ...(result && resultEntry(result)),
    })),
    diagnostics: sharedDiagnostics(reports).map(({ fault, instances }) => ({ ...diagnosticEntry(fault), instances })),
  });
}

function diagnosticEntry({ severity, code, file, line, column, message }: Diagnostic): Diagnostic {
  return { severity, code, file, line, column, message };
}

function resultEntry({
  revision,
  base,
  conflicts,
  unconfirmed,
  rollout,
  rollouts,
  units,
}: Result & Partial<Preview>): object {
  return {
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
  };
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
