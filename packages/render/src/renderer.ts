import { availableParallelism } from 'node:os';
import {
  adminNamespaceOf,
  Annotation,
  type Capabilities,
  digestOf,
  messageOf,
  stringifyJson,
  type TenantUnit,
} from '@tenantry/model';
import pLimit, { type LimitFunction } from 'p-limit';
import { ChartLibrary } from './chart/library.ts';
import { ChartRefusal } from './chart/screen.ts';
import { type Workspace, Workspaces } from './chart/workspace.ts';
import { explainError } from './helm/errors.ts';
import { Helm } from './helm/helm.ts';
import { readOutput } from './helm/output.ts';
import type {
  PackedChart,
  RenderBatch,
  RenderContext,
  Renderer,
  RendererOptions,
  RenderIdentity,
  RenderItem,
  RenderOutcome,
  RenderResult,
} from './renderer-types.ts';
import { finish } from './tenant/finish.ts';
import { checkValues } from './tenant/value-checks.ts';
import { finalValues } from './tenant/values.ts';

const BATCH_SIZE = 25;
/** Raise it when the same inputs come to give other objects, so that every tenant is rendered again. */
const RENDER_FORMAT = 1;

export function createRenderer(options: RendererOptions): Renderer {
  return new HelmRenderer(options);
}

class HelmRenderer implements Renderer {
  readonly finish = finish;
  private readonly env: RendererOptions['env'];
  private readonly helm: Helm;
  private readonly limit: LimitFunction;
  private readonly charts = new ChartLibrary();
  private readonly workspaces = new Workspaces();
  private readonly capabilityDigests = new WeakMap<Capabilities, string>();
  private readonly running = new Set<Promise<unknown>>();

  constructor({ helm = 'helm', env, concurrency = availableParallelism(), timeoutMs = 60_000 }: RendererOptions) {
    this.env = env;
    this.helm = new Helm({ program: helm, path: env.PATH, timeoutMs });
    this.limit = pLimit(concurrency);
  }

  async identify(unit: TenantUnit, context: RenderContext): Promise<RenderIdentity> {
    return (await this.prepare(unit, context)).identity;
  }

  async batch(units: readonly TenantUnit[], context: RenderContext): Promise<RenderBatch[]> {
    const batches: RenderBatch[] = [];
    const filling = new Map<string, RenderBatch>();
    for (const unit of units) {
      const { identity, chart, values } = await this.prepare(unit, context);
      // Helm gets only what the digest covers.
      const capabilities = identity.usesCapabilities ? context.capabilities : undefined;
      const key = `${chart.digest} ${String(identity.usesCapabilities)}`;
      let batch = filling.get(key);
      if (!batch || batch.items.length >= BATCH_SIZE) {
        batch = { chart, ...(capabilities && { capabilities }), items: [] };
        filling.set(key, batch);
        batches.push(batch);
      }
      const problems = checkValues(unit);
      const work = problems.length > 0 ? { values: {}, problems } : { values };
      batch.items.push({ unit: unit.id, digest: identity.digest, name: unit.name, ...work });
    }
    return batches;
  }

  async run(batch: RenderBatch): Promise<RenderOutcome[]> {
    if (batch.items.length === 0) return [];
    await this.helm.version();
    const outcomes = this.workspaces
      .use(batch.chart, (workspace) =>
        this.limit.map(batch.items, async (item) =>
          outcomeOf(item, await this.render(item, batch, workspace).catch(resultOfError)),
        ),
      )
      .catch((error: unknown) => batch.items.map((item) => outcomeOf(item, resultOfError(error))))
      .finally(() => this.running.delete(outcomes));
    this.running.add(outcomes);
    return outcomes;
  }

  async close(): Promise<void> {
    this.helm.close();
    await Promise.all(this.running);
    await this.workspaces.close();
  }

  private async prepare(unit: TenantUnit, context: RenderContext): Promise<Prepared> {
    const helm = await this.helm.version();
    const { packed, readsCapabilities } = await this.charts.load(unit.chart, context.tree);
    const { values, addressToSave } = finalValues(unit, this.env, context.addressOf(unit.name));
    // A chart can run a value as a template.
    const usesCapabilities = readsCapabilities || stringifyJson(values).includes('Capabilities');
    const digest = digestOf([
      RENDER_FORMAT,
      unit.digest,
      unit.definition.metadata.annotations?.[Annotation.prune],
      packed.digest,
      helm,
      values,
      usesCapabilities && context.capabilities && this.digestOfCapabilities(context.capabilities),
    ]);
    return { identity: { digest, usesCapabilities, ...(addressToSave && { addressToSave }) }, chart: packed, values };
  }

  private digestOfCapabilities(capabilities: Capabilities): string {
    const digest =
      this.capabilityDigests.get(capabilities) ?? digestOf([capabilities.kubeVersion, capabilities.apiVersions]);
    this.capabilityDigests.set(capabilities, digest);
    return digest;
  }

  private async render(item: RenderItem, batch: RenderBatch, workspace: Workspace): Promise<RenderResult> {
    const { name, values, problems } = item;
    if (problems) return { status: 'refused', problems };
    const { chart, capabilities } = batch;
    const namespace = adminNamespaceOf(name);
    const result = await this.helm.template({ workspace, release: name, namespace, values, capabilities });
    if (result.status === 'rendered') return readOutput(result.output, namespace);
    if (result.status === 'refused') return { status: 'refused', problems: explainError(result.error, chart, values) };
    return result;
  }
}

interface Prepared {
  identity: RenderIdentity;
  chart: PackedChart;
  values: RenderItem['values'];
}

function outcomeOf({ unit, digest }: RenderItem, result: RenderResult): RenderOutcome {
  return { unit, digest, ...result };
}

function resultOfError(error: unknown): RenderResult {
  if (error instanceof ChartRefusal) return { status: 'refused', problems: [error.problem] };
  return { status: 'failed', message: messageOf(error) };
}
