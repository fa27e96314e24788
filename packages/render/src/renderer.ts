import { availableParallelism } from 'node:os';
import {
  type Capabilities,
  digestOf,
  type HelmRelease,
  LIMITS,
  memoized,
  messageOf,
  stringifyJson,
} from '@tenantry/model';
import { YamlParser } from '@tenantry/parser';
import pLimit, { type LimitFunction } from 'p-limit';
import { Batcher } from './batch/batcher.ts';
import { MOST_TENANTS } from './batch/driver.ts';
import type { BuildJob, BuildResult } from './build/job.ts';
import { processTemplateFile, Templates } from './build/templates.ts';
import { callsOfChart, callsWith } from './chart/calls.ts';
import { defaultsOf, factsOf } from './chart/facts.ts';
import { ChartLibrary } from './chart/library.ts';
import { ChartRefusal } from './chart/screen.ts';
import type { PackedChart } from './chart/types.ts';
import { Workspaces } from './chart/workspace.ts';
import { finish } from './finish.ts';
import { Helm } from './helm/helm.ts';
import { takesCluster } from './helm/lookup.ts';
import { withServedApis } from './helm/served-apis.ts';
import { Kustomize } from './kustomize/kustomize.ts';
import { mergeLayers } from './layers.ts';
import { Patches, patchManifests } from './patches/manifests.ts';
import { entryOf } from './build/patch.ts';
import { Programs } from './programs.ts';
import { ChartFetcher } from './remote/fetcher.ts';
import { renderItem } from './render-item.ts';
import type {
  ChartInstall,
  RenderBatch,
  RenderContext,
  Renderer,
  RendererOptions,
  RenderIdentity,
  RenderItem,
  RenderJob,
  RenderOutcome,
  RenderReply,
  RenderResult,
} from './renderer-types.ts';
import { Sops } from './sops/sops.ts';
import { inexactNumbers } from './tenant/value-checks.ts';

/** Of units that take a Helm process each. */
const PLAIN_BATCH_SIZE = 25;
/** Raise it when the same inputs come to give other objects, so that every chart is rendered again. */
const RENDER_FORMAT = 2;

const digestOfCapabilities = memoized(({ kubeVersion, apiVersions }: Capabilities) =>
  digestOf([kubeVersion, apiVersions]),
);

export function createRenderer(options: RendererOptions): Renderer {
  return new HelmRenderer(options);
}

class HelmRenderer implements Renderer {
  readonly finish = finish;
  readonly fetch: Renderer['fetch'];
  readonly kustomize: Kustomize;
  readonly templates = new Templates();
  readonly patches = new Patches();
  readonly sops: Sops;
  private readonly programs: Programs;
  private readonly env: RendererOptions['env'];
  private readonly helm: Helm;
  private readonly limit: LimitFunction;
  private readonly batcher: Batcher | undefined;
  private readonly charts = new ChartLibrary();
  private readonly parser = new YamlParser();
  private readonly workspaces = new Workspaces();
  private readonly running = new Set<Promise<unknown>>();

  constructor({
    helm = 'helm',
    env,
    concurrency = availableParallelism(),
    timeoutMs = LIMITS.renderSeconds * 1000,
    remote,
    warn,
  }: RendererOptions) {
    const fetcher = new ChartFetcher(env, remote);
    this.fetch = (chart, base) => fetcher.fetch(chart, base);
    this.env = env;
    this.programs = new Programs(env.PATH, timeoutMs);
    this.kustomize = new Kustomize(this.programs, this.parser);
    this.sops = new Sops(this.programs, env);
    this.helm = new Helm(this.programs, helm);
    this.limit = pLimit(concurrency);
    const tools = { helm: this.helm, workspaces: this.workspaces, limit: this.limit, warn };
    this.batcher = env.TENANTRY_BATCH_RENDERING?.toLowerCase() === 'false' ? undefined : new Batcher(tools);
  }

  async identify(install: ChartInstall, context: RenderContext): Promise<RenderIdentity> {
    return (await this.prepare(install, context)).identity;
  }

  async batch(installs: readonly ChartInstall[], context: RenderContext): Promise<RenderBatch[]> {
    const batches: RenderBatch[] = [];
    const filling = new Map<string, RenderBatch>();
    for (const install of installs) {
      const { unit, wrapper } = install;
      const { identity, chart, input } = await this.prepare(install, context);
      // Helm gets only what the digest covers.
      const capabilities = identity.usesCapabilities ? context.capabilities : undefined;
      const isLarge =
        wrapper !== undefined && installs.length > PLAIN_BATCH_SIZE && (await this.batcher?.accepts(chart));
      const state = context.stateOf?.(unit.id);
      const needsCluster = state?.lookup === 'cluster' && !state.answers;
      const key = [chart.digest, identity.usesCapabilities, needsCluster, isLarge].join();
      let batch = filling.get(key);
      if (!batch || batch.items.length >= (isLarge ? MOST_TENANTS : PLAIN_BATCH_SIZE)) {
        batch = { chart, ...(capabilities && { capabilities }), items: [] };
        filling.set(key, batch);
        batches.push(batch);
      }
      const problems = wrapper?.check() ?? inexactNumbers(input.values, []);
      const work = problems.length > 0 ? { values: {}, problems } : { secrets: context.secretsOf?.(unit.id) };
      batch.items.push({
        unit: unit.id,
        digest: identity.digest,
        ...input,
        state,
        skipsCrds: install.skipsCrds,
        isTenant: wrapper !== undefined,
        ...work,
      });
    }
    return batches;
  }

  run(batch: RenderBatch, kubeconfig?: string): Promise<RenderOutcome[]>;
  run(job: RenderJob): Promise<RenderReply[]>;
  async run(job: RenderJob, kubeconfig?: string): Promise<RenderReply[]> {
    if (!('build' in job)) return this.runHelm(job, kubeconfig);
    const {
      build,
      items: [item],
    } = job;
    return [{ ...item, ...(await this.runBuild(build)) }];
  }

  private async runBuild(build: BuildJob['build']): Promise<BuildResult> {
    if (build.tool === 'template') return processTemplateFile(build);
    if (build.tool === 'kustomize') return this.kustomize.run(build);
    return patchManifests(build, { programs: this.programs, parser: this.parser });
  }

  private async runHelm(given: RenderBatch, kubeconfig?: string): Promise<RenderOutcome[]> {
    if (given.items.length === 0) return [];
    await this.helm.version();
    // Rendering says what is wrong with a chart that cannot be rewritten.
    const batch = { ...given, chart: await withServedApis(given.chart, given.capabilities).catch(() => given.chart) };
    const outcomes = this.workspaces
      .use(batch.chart, async (workspace) => {
        const tools = {
          helm: this.helm,
          programs: this.programs,
          parser: this.parser,
          batch,
          workspace,
          kubeconfig,
          calls: await callsOfChart(given.chart),
        };
        const renderAlone = (item: RenderItem): Promise<RenderResult> =>
          this.limit(() => renderItem(item, tools).catch(resultOfError));
        const batched = await this.batcher?.render(batch, renderAlone).catch(() => undefined);
        // A few at a time, so that an urgent batch does not queue behind all of these.
        return pLimit(this.limit.concurrency).map(batch.items, async (item) =>
          outcomeOf(item, batched?.get(item) ?? (await renderAlone(item))),
        );
      })
      .catch((error: unknown) => batch.items.map((item) => outcomeOf(item, resultOfError(error))))
      .finally(() => this.running.delete(outcomes));
    this.running.add(outcomes);
    return outcomes;
  }

  async describe(install: ChartInstall, context: RenderContext): Promise<Omit<HelmRelease, 'hooks' | 'outside'>> {
    const { chart, input } = await this.prepare(install, context);
    const { hookTimeoutMs } = install;
    return { name: input.name, namespace: input.namespace, values: input.values, ...factsOf(chart), hookTimeoutMs };
  }

  async layers(install: ChartInstall, context: RenderContext): ReturnType<Renderer['layers']> {
    const layers = install.wrapper?.valuesWith(this.env, context.addressOf(install.name)).layers ?? install.layers;
    const { chart } = install;
    if (chart.type !== 'builtin' && chart.pulls.length > 0 && !chart.fetched) return { layers };
    const { packed } = await this.charts.load(chart, context.tree);
    return {
      layers,
      defaults: defaultsOf(packed, chart.type === 'directory' ? chart.files.get('values.yaml') : undefined),
    };
  }

  async close(): Promise<void> {
    this.programs.close();
    await Promise.all(this.running);
    await this.workspaces.close();
  }

  private async prepare(install: ChartInstall, context: RenderContext): Promise<Prepared> {
    const helm = await this.helm.version();
    const { packed, readsCapabilities, calls, apiGroups } = await this.charts.load(install.chart, context.tree);
    const { addressToSave, ...input } = this.inputOf(install, context);
    // A chart can run a value as a template.
    const values = stringifyJson(input.values);
    const usesCapabilities = readsCapabilities || values.includes('Capabilities');
    const covered = apiGroups ? onlyNamed(context.capabilities, apiGroups, values) : context.capabilities;
    const digest = digestOf([
      RENDER_FORMAT,
      install.unit.grantDigest ?? install.unit.digest,
      install.wrapper?.digestInputs ?? false,
      packed.digest,
      helm,
      install.wrapper ? input : { ...input, lookup: install.lookup ? 'cluster' : 'off' },
      usesCapabilities && covered && digestOfCapabilities(covered),
    ]);
    const identity = { digest, chartDigest: packed.digest, calls: callsWith(calls, input.values), usesCapabilities };
    return {
      identity: { ...identity, takesCluster: takesCluster(helm), ...(addressToSave && { addressToSave }) },
      chart: packed,
      input,
    };
  }

  private inputOf(install: ChartInstall, context: RenderContext): Input & { addressToSave?: string } {
    const { name, namespace, layers, secondRenderLayers, wrapper, patches = [] } = install;
    if (wrapper) {
      const { values, addressToSave } = wrapper.valuesWith(this.env, context.addressOf(name));
      return { name, namespace, values, addressToSave };
    }
    return {
      name,
      namespace,
      values: mergeLayers(layers),
      ...(secondRenderLayers && { secondRenderValues: mergeLayers(secondRenderLayers) }),
      ...(patches.length > 0 && { patches: patches.map(entryOf) }),
    };
  }
}

type Input = Pick<RenderItem, 'name' | 'namespace' | 'values' | 'secondRenderValues' | 'patches'>;

interface Prepared {
  identity: RenderIdentity;
  chart: PackedChart;
  input: Input;
}

/** Each render repeats a chart's lookups, which may lead to an upgrade. Someone else's new CRD must not cause that. */
function onlyNamed(
  all: Capabilities | undefined,
  groups: ReadonlySet<string>,
  values: string,
): Capabilities | undefined {
  const isNamed = ([group = '']: string[]): boolean => groups.has(group) || values.includes(`${group}/`);
  return all && { ...all, apiVersions: all.apiVersions.filter((name) => isNamed(name.split('/'))) };
}

function outcomeOf({ unit, digest }: RenderItem, result: RenderResult): RenderOutcome {
  return { unit, digest, ...result };
}

function resultOfError(error: unknown): RenderResult {
  if (error instanceof ChartRefusal) return { status: 'refused', problems: [error.problem] };
  return { status: 'failed', message: messageOf(error) };
}
