import { describeSuspension, suspensionAmong } from '@tenantry/model';
import type { UnitSuspension } from '../desired/suspensions.ts';
import type { Gate, GateRequest, Hold } from './gate.ts';

/** Holds what `tenantry suspend` or the annotation has suspended. */
export const suspensionGate: Gate = {
  prepare({ desiredState }) {
    return (request) => {
      const suspension = desiredState.suspensionFor(request.id);
      if (!suspension) return undefined;
      return { effect: 'suspend', status: statusOf(request, suspension), preview: previewOf(request, suspension) };
    };
  },
  // The command changes no digest. A Blocked unit does nothing as it is.
  makesDue(id, record, view) {
    const isAtRest = record?.outcome.suspended === true || record?.outcome.state === 'Blocked';
    return !isAtRest && suspensionAmong(view.suspensions, id, record?.teamDirectory) !== undefined;
  },
};

function statusOf({ action, record, resolved }: GateRequest, { mark, inGit }: UnitSuspension): Hold['status'] {
  if (action === 'prune')
    return { state: 'Retiring', message: 'it has left the repository, and nothing is deleted until it is resumed' };
  const source = inGit && { suspendedInGit: true };
  // A fault in its input still shows.
  const fault = resolved?.blockingReason;
  if (fault && fault.state !== 'Progressing') return { state: fault.state, message: fault.message, ...source };
  return {
    state: record?.outcome.state === 'Ready' ? 'Ready' : 'Progressing',
    message: describeSuspension(mark, inGit),
    suspended: true,
    ...source,
  };
}

function previewOf({ resolved }: GateRequest, { mark, inGit }: UnitSuspension): Hold['preview'] {
  const fault = resolved?.blockingReason;
  return {
    ...(fault && { state: fault.state }),
    message: [fault?.message, describeSuspension(mark, inGit)].filter(Boolean).join('; '),
    ...(mark && { suspension: mark }),
  };
}
