import { describeLocation } from '@tenantry/model';
import type { Gate } from './gate.ts';

/**
 * A key of `overrides` that names nothing was meant for some unit, and we cannot tell for which. So the platform's
 * changes and deletions wait, and what is applied already is still healed.
 */
export const unknownOverrideGate: Gate = {
  prepare({ desiredState }) {
    const error = desiredState.snapshot.catalog.diagnostics.find(({ code }) => code === 'unknown-override');
    if (!error) return () => undefined;
    const message = `changes wait until ${describeLocation(error)} is fixed: ${error.message}`;
    return ({ action, record, resolved }) => {
      if (resolved?.unit.team ?? record?.team) return undefined;
      const isApplied = record?.applied && record.sourceDigest === resolved?.unit.digest;
      if (isApplied) return undefined;
      return { effect: action === 'prune' ? 'wait' : 'block', status: { state: 'Blocked', message } };
    };
  },
};
