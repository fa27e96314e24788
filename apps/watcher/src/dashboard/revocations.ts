import { FIELD_MANAGER, followResources, isHeld, type KubeClient, LEASES, microTime } from '@tenantry/kube';
import { type KubeObject, SYSTEM_NAMESPACE } from '@tenantry/model';

const LABEL = 'tenantry.dev/revoked';

/**
 * Credentials that have been withdrawn before their end. Each is a Lease that lasts as long as it would have, so that
 * every process learns of it, and a restart does not forget it.
 */
export class Revocations {
  readonly #leases = new Map<string, KubeObject>();

  constructor(private readonly client: KubeClient) {}

  /** Resolves once all are known, and then keeps them current until the client is closed. */
  async follow(onError: (error: Error) => void): Promise<void> {
    const options = { namespace: SYSTEM_NAMESPACE, labelSelector: LABEL };
    // One that is deleted has run out, and `revoke` forgets it.
    const remember = (lease: KubeObject): void => void this.#leases.set(lease.metadata.name, lease);
    (await this.client.list(LEASES, options)).items.forEach(remember);
    void followResources(this.client, LEASES, {
      ...options,
      signal: new AbortController().signal,
      onError,
      onList: (leases) => leases.forEach(remember),
      onEvent: (type, lease) => (type === 'DELETED' ? undefined : remember(lease)),
    });
  }

  /** `id` is made of lower-case letters and digits. */
  has(id: string): boolean {
    return this.#leases.has(nameOf(id));
  }

  /** It holds in this process even if it cannot be stored. */
  async revoke(id: string, seconds: number): Promise<void> {
    const metadata = { name: nameOf(id), namespace: SYSTEM_NAMESPACE, labels: { [LABEL]: 'true' } };
    const spec = {
      holderIdentity: FIELD_MANAGER,
      leaseDurationSeconds: seconds,
      renewTime: microTime(this.client.now()),
    };
    const lease = { apiVersion: LEASES.apiVersion, kind: LEASES.kind, metadata, spec };
    this.#leases.set(metadata.name, lease);
    await this.client.apply({ resource: LEASES, ...metadata }, lease);
    for (const [name, each] of this.#leases) {
      if (isHeld(each, this.client.now())) continue;
      await this.client.delete({ resource: LEASES, namespace: SYSTEM_NAMESPACE, name });
      this.#leases.delete(name);
    }
  }
}

function nameOf(id: string): string {
  return `revoked-${id}`;
}
