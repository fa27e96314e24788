import { type Cluster, openCluster, openInstanceCluster, readClusterId } from '@tenantry/kube';
import { UsageError } from '@tenantry/model';
import type { RunningJob } from '@tenantry/queue';
import type { ForCluster, ServiceContext } from '@tenantry/service';

type Job = Pick<RunningJob, 'instance'>;
type Work<Task, Output> = (cluster: Cluster, task: Task, job: Job) => Promise<Output>;
type ClusterHandler<Task, Output> = (task: ForCluster<Task>, job: Job) => Promise<Output>;

interface Connection {
  cluster: Promise<Cluster>;
  id?: string;
  jobs: number;
}

/** The clusters that a worker can reach. A job is done at the one that it names, and at no other. */
export class ClusterPool {
  /** By instance. Without `--all` there is one, under no name. */
  readonly #connections = new Map<string | undefined, Connection>();

  constructor(
    private readonly service: Pick<ServiceContext, 'env' | 'network'>,
    private readonly options: { kubeconfig?: string; context?: string; all?: boolean },
  ) {}

  /** A worker's one cluster is found at start-up, so that a wrong set-up stops it. */
  async prepare(): Promise<void> {
    if (!this.options.all) await this.#connectionOf(undefined).cluster;
  }

  handler<Task, Output>(work: Work<Task, Output>): ClusterHandler<Task, Output> {
    return (task, job) => this.#use(job, task.clusterId, (cluster) => work(cluster, task, job));
  }

  /** For work that a fencing token or a ticket stops at the wrong cluster, so that a worker of one need not ask. */
  fencedHandler<Task, Output>(work: Work<Task, Output>): ClusterHandler<Task, Output> {
    if (this.options.all) return this.handler(work);
    return (task, job) => this.#use(job, undefined, (cluster) => work(cluster, task, job));
  }

  /** The next job connects anew. Those under way keep their connection. */
  async forget(instance: string | undefined, connection = this.#connections.get(instance)): Promise<void> {
    if (this.#connections.get(instance) === connection) this.#connections.delete(instance);
    if (connection?.jobs === 0) await closeConnection(connection);
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#connections.values(), closeConnection));
  }

  async #use<Output>(
    { instance }: Job,
    id: string | undefined,
    work: (cluster: Cluster) => Promise<Output>,
  ): Promise<Output> {
    if ((instance !== undefined) !== (this.options.all === true))
      throw new UsageError(
        'a worker took a job of a watcher that differs from it in --all; give it to both, or to neither',
      );
    const connection = this.#connectionOf(instance);
    connection.jobs++;
    try {
      const cluster = await this.#verified(connection, id).catch((error: unknown) => {
        // Its context or Secret may be put right by the next job.
        if (instance !== undefined) void this.forget(instance, connection);
        throw error;
      });
      return await work(cluster);
    } finally {
      if (--connection.jobs === 0 && this.#connections.get(instance) !== connection) await closeConnection(connection);
    }
  }

  async #verified(connection: Connection, id: string | undefined): Promise<Cluster> {
    const cluster = await connection.cluster;
    if (id === undefined || id === connection.id || id === (connection.id = await readClusterId(cluster)))
      return cluster;
    const remedy = this.options.all
      ? "give the workers the watcher's contexts"
      : 'give each instance its own Redis and seal key';
    throw new UsageError(`a worker of another cluster (${cluster.client.server}) took the job; ${remedy}`);
  }

  #connectionOf(instance: string | undefined): Connection {
    const known = this.#connections.get(instance);
    if (known) return known;
    const { env, network } = this.service;
    const choice = { kubeconfig: this.options.kubeconfig, context: this.options.context, env, network };
    const onWithdrawn = (): void => void this.forget(instance, connection);
    const cluster =
      instance === undefined ? openCluster(choice) : openInstanceCluster(instance, { ...choice, onWithdrawn });
    const connection: Connection = { cluster, jobs: 0 };
    this.#connections.set(instance, connection);
    return connection;
  }
}

function closeConnection({ cluster }: Connection): Promise<void> {
  return cluster.then(
    (opened) => opened.close(),
    () => undefined,
  );
}
