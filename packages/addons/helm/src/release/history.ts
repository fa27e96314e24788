import { causeOf, type Fence, type HelmState, isInvalid, type Owner, type ReleaseHistory } from '@tenantry/apply';
import { type Cluster, hasStatus, type KubeClient, SECRETS, targetOf } from '@tenantry/kube';
import {
  type HelmRelease,
  INSTANCE_LABEL,
  isJsonObject,
  type JsonObject,
  type KubeObject,
  type Manifest,
  refOf,
  textAt,
  UNIT_ANNOTATION,
} from '@tenantry/model';
import {
  deleteHooksDigestOf,
  hasSameHooks,
  hooksWithoutTests,
  isRecordedIn,
  pack,
  type ReleaseContent,
  releaseContentOf,
  revisionContentOf,
} from './content.ts';
import { findRevisions } from './flux-storage.ts';
import { decodeRelease, hooksIn, listRevisions, objectsIn, type ReleaseRecord, revisionOf } from './record.ts';

const REVISIONS_KEPT = 10;
const LARGEST_SECRET_BYTES = 1024 * 1024;

/** The revisions of one release, as they were when they were read. */
export class History {
  readonly latest: ReleaseRecord | undefined;
  readonly deployed: ReleaseRecord | undefined;

  /** `secrets` are oldest first. */
  constructor(
    private readonly client: KubeClient,
    private readonly owner: Owner,
    private readonly secrets: readonly KubeObject[],
  ) {
    const [last, deployed] = [secrets.at(-1), secrets.findLast(isDeployed)];
    this.latest = last && decodeRelease(last);
    this.deployed = deployed === last ? this.latest : deployed && decodeRelease(deployed);
  }

  static async read(client: KubeClient, owner: Owner, release: { name: string; namespace: string }): Promise<History> {
    return new History(client, owner, await listRevisions(client, release));
  }

  isMarkedOurs({ secret: { metadata } }: ReleaseRecord): boolean {
    const { [INSTANCE_LABEL]: instance, [UNIT_ANNOTATION]: unit } = metadata.annotations ?? {};
    return instance === this.owner.instance && unit === this.owner.unit;
  }

  /** Whether the unit may erase the release: not if it never took it over, nor if another unit has done so since. */
  belongsTo({ deployed }: HelmState): boolean {
    const { latest } = this;
    if (!latest) return false;
    const isUnmarked = latest.secret.metadata.annotations?.[UNIT_ANNOTATION] === undefined;
    return this.isMarkedOurs(latest) || (isUnmarked && deployed !== undefined);
  }

  /** Writes the next revision, as deployed from the start. Gives the reason if it cannot be stored. */
  async append(content: ReleaseContent, commit: string, fence: Fence): Promise<string | undefined> {
    const { name, namespace } = content;
    const version = Math.max(0, ...this.secrets.map(revisionOf)) + 1;
    const now = new Date().toISOString();
    const release = pack(
      revisionContentOf(content, version, {
        first_deployed: textAt(this.latest?.content, 'info', 'first_deployed') || now,
        last_deployed: now,
        status: 'deployed',
        description: `Applied by Tenantry from ${commit.slice(0, 12)}`,
      }),
    );
    if (release.length > LARGEST_SECRET_BYTES) return 'it is larger than the 1 MiB that a Secret can hold';

    const secret: KubeObject = {
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'helm.sh/release.v1',
      metadata: {
        name: `sh.helm.release.v1.${name}.v${version}`,
        namespace,
        labels: { owner: 'helm', name, status: 'deployed', version: String(version), createdAt: unixTime() },
        annotations: this.#marks(),
      },
      data: { release: Buffer.from(release).toString('base64') },
    };
    try {
      await fence();
      await this.client.create(targetOf(SECRETS, refOf(secret)), secret, { metadataOnly: true });
    } catch (error) {
      if (isInvalid(error) || hasStatus(error, 403)) return causeOf(error);
      throw error;
    }
    await this.#retire(this.secrets, fence);
    return undefined;
  }

  /** For a latest revision that is right as it stands: makes it ours, and ends what a crash left undone. */
  async keep(latest: ReleaseRecord, fence: Fence): Promise<void> {
    if (!this.isMarkedOurs(latest)) await this.#rewrite(latest, 'deployed', fence);
    await this.#retire(this.secrets.slice(0, -1), fence);
  }

  /** Oldest first, so that a crash leaves the revision that says whose the release is. */
  async erase(fence: Fence): Promise<void> {
    for (const secret of this.secrets) await this.#delete(secret, fence);
  }

  async #retire(earlier: readonly KubeObject[], fence: Fence): Promise<void> {
    const excess = Math.max(0, earlier.length - (REVISIONS_KEPT - 1));
    for (const secret of earlier.slice(0, excess)) await this.#delete(secret, fence);
    for (const secret of earlier.slice(excess)) {
      const record = /^(deployed|pending-)/.test(statusOf(secret)) ? decodeRelease(secret) : undefined;
      if (record) await this.#rewrite(record, 'superseded', fence);
    }
  }

  async #rewrite({ secret, content }: ReleaseRecord, status: string, fence: Fence): Promise<void> {
    const { labels, annotations } = secret.metadata;
    const release = pack({ ...content, info: { ...(isJsonObject(content.info) && content.info), status } });
    const changed: JsonObject = {
      ...secret,
      metadata: {
        ...secret.metadata,
        labels: { ...labels, status, modifiedAt: unixTime() },
        annotations: { ...annotations, ...this.#marks() },
      },
      data: { release: Buffer.from(release).toString('base64') },
    };
    // Packing it again can tip a record of Helm's over the limit.
    if (release.length > LARGEST_SECRET_BYTES) return;
    await fence();
    await this.client.replace(targetOf(SECRETS, refOf(secret)), changed, { metadataOnly: true });
  }

  async #delete(secret: KubeObject, fence: Fence): Promise<void> {
    await fence();
    await this.client.delete(targetOf(SECRETS, refOf(secret)), { uid: secret.metadata.uid });
  }

  /** Annotations, because Helm would copy labels to the revisions that it makes. */
  #marks(): Record<string, string> {
    return { [INSTANCE_LABEL]: this.owner.instance, [UNIT_ANNOTATION]: this.owner.unit };
  }
}

export async function readHistory(
  cluster: Cluster,
  release: { name: string; namespace: string },
): Promise<ReleaseHistory> {
  const secrets = await findRevisions(cluster, release);
  const lastRevision = Math.max(0, ...secrets.map(revisionOf));
  const secret = secrets.findLast(isDeployed);
  const record = secret && decodeRelease(secret);
  if (!record) return { lastRevision };
  const { revision, metadata, defaults, config: values } = record;
  function matches(helm: HelmRelease, manifests: readonly Manifest[]): boolean {
    const content = releaseContentOf(helm, manifests);
    return record !== undefined && isRecordedIn(record, content) && hasSameHooks(record, content);
  }
  const [objects, hooks] = [objectsIn(record.manifest), hooksWithoutTests(record)];
  const deleteHooks = deleteHooksDigestOf(hooksIn(record), release);
  return { lastRevision, deployed: { revision, metadata, defaults, values, objects, hooks, deleteHooks, matches } };
}

function isDeployed(secret: KubeObject): boolean {
  return statusOf(secret) === 'deployed';
}

function statusOf({ metadata }: KubeObject): string {
  return metadata.labels?.status ?? '';
}

function unixTime(): string {
  return String(Math.floor(Date.now() / 1000));
}
