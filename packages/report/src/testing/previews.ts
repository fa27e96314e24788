import type { Change, Diagnostic, Preview, UnitResult } from '@tenantry/model';
import { change, REVISION, unit } from './results.ts';

export function preview(units: UnitResult[], rest: Partial<Preview> = {}): Preview {
  const base = '9be07d1'.padEnd(40, '0');
  return {
    instance: 'production',
    revision: REVISION,
    base,
    offline: false,
    conflicts: [],
    unconfirmed: [],
    diagnostics: [],
    units,
    ...rest,
  };
}

export function tenants(
  amount: number,
  make: (name: string, index: number) => Partial<UnitResult>,
  prefix = 'team',
): UnitResult[] {
  return Array.from({ length: amount }, (_, index) =>
    unit(`tenant/${prefix}-${index + 1}`, make(`${prefix}-${index + 1}`, index)),
  );
}

/** A change to `Kind namespace/name` or `Kind name`, whose sides carry our marks. */
export function edit(ref: string, before, after, rest: Partial<Change> = {}): Change {
  const [kind, path] = ref.split(' ');
  const [name, namespace] = path.split('/').reverse();
  const marks = {
    labels: { 'tenantry.dev/instance': 'production' },
    annotations: { 'tenantry.dev/unit': `tenant/${namespace ?? name}` },
  };
  const side = (body) =>
    body && {
      apiVersion: 'v1',
      kind,
      metadata: {},
      ...body,
      ...{ metadata: { name, namespace, ...marks, ...body.metadata } },
    };
  const action = before && after ? 'update' : after ? 'create' : 'delete';
  return change(action, { kind, namespace, name, before: side(before), after: side(after), ...rest });
}

export function quota(tenant: string, from: number, to: number, rest: Partial<Change> = {}): Change {
  const side = (pods) => ({ spec: { hard: { pods: String(pods), 'requests.cpu': String(tenant.length) } } });
  return edit(`ResourceQuota ${tenant}/${tenant}`, side(from), side(to), rest);
}

export function diagnostic(
  severity: Diagnostic['severity'],
  file: string,
  message: string,
  code = 'invalid',
): Diagnostic {
  return { severity, code, file, line: 7, column: 1, message };
}
