import { setMaxListeners } from 'node:events';
import type { Status } from '@tenantry/apply';
import { ApiError, type Cluster, followResources, type Resource } from '@tenantry/kube';
import { groupKindOf } from '@tenantry/model';

/** Of one stream, in a row. */
const LASTING_FAILURES = 5;

export interface Following {
  cluster: Cluster;
  signal: AbortSignal;
  onError: (error: Error) => void;
  /** How long a watch may be silent. */
  idleMs?: number;
}

export interface FollowingStreams extends Following {
  /** `stream` only tells one from another. It has no fault once it is listed. */
  onFault: (stream: object, fault: Status | undefined) => void;
}

type Stream = Omit<Parameters<typeof followResources>[2], keyof Following>;

/** Follows a kind in one namespace or in all, and tells when that keeps failing. */
export function followStream(
  resource: Resource,
  { cluster, onFault, ...following }: FollowingStreams,
  stream: Stream,
): void {
  // One signal ends the streams of all of a watch's kinds and namespaces.
  setMaxListeners(0, following.signal);
  let failures = 0;
  void followResources(cluster.client, resource, {
    ...following,
    ...stream,
    onList(objects) {
      failures = 0;
      stream.onList(objects);
      onFault(stream, undefined);
    },
    onError(error) {
      following.onError(error);
      if (!(error instanceof ApiError)) return;
      // A refusal stays until someone acts. Other faults may pass, but one such as a dead conversion webhook lasts.
      const isRefusal = [400, 403, 405].includes(error.status);
      if (!isRefusal && ++failures < LASTING_FAILURES) return;
      const place = stream.namespace ? ` in ${stream.namespace}` : '';
      const message = `cannot watch ${groupKindOf(resource)}${place}: ${error.message}`;
      onFault(stream, { state: isRefusal ? 'Failed' : 'Progressing', message });
    },
  });
}
