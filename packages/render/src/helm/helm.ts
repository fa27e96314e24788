import { setMaxListeners } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { type Capabilities, type JsonObject, LIMITS, UnreachableError, yamlSafeJson } from '@tenantry/model';
import type { Workspace } from '../chart/workspace.ts';
import { GO_MEMORY, TOO_MUCH_MEMORY, TOO_MUCH_OUTPUT, withinMemory } from '../process-limits.ts';
import { templateWithLookup } from './lookup.ts';

/** Left alone, some Helm builds assume 1.20 and refuse charts that ask for more. */
const OFFLINE_KUBE_VERSION = 'v1.34.0';
/** Linux takes 128 kB in one argument, and an entry is at most 400 bytes. */
const API_VERSIONS_PER_ARGUMENT = 250;
const INSTALL = 'install Helm 3.6 or later, or Helm 4 (https://helm.sh/docs/intro/install/), and put it on PATH';

export interface HelmOptions {
  program: string;
  path: string | undefined;
  timeoutMs: number;
}

export interface TemplateRequest {
  workspace: Workspace;
  release: string;
  namespace: string;
  values: JsonObject;
  capabilities: Capabilities | undefined;
  /** The text of one, for `lookup`. */
  kubeconfig?: string;
  /** Only shortens the usual limit. */
  timeoutMs?: number;
}

export type TemplateResult =
  | { status: 'rendered'; output: string }
  /** `error` is Helm's own text, which may quote secret values. `output` is what it printed all the same. */
  | { status: 'refused'; error: string; output?: string }
  | { status: 'failed'; message: string };

/** The Helm program, run with no plugins, none of our environment, and no cluster unless it is given one. */
export class Helm {
  private readonly options: HelmOptions;
  private readonly closing = new AbortController();
  private knownVersion: Promise<string> | undefined;

  constructor(options: HelmOptions) {
    const { program } = options;
    this.options = { ...options, program: program.includes('/') ? resolve(program) : program };
    setMaxListeners(0, this.closing.signal);
  }

  /** Rejects with an UnreachableError, and then asks again the next time. */
  version(): Promise<string> {
    this.knownVersion ??= this.askVersion().catch((error: unknown) => {
      this.knownVersion = undefined;
      throw error;
    });
    return this.knownVersion;
  }

  async template(request: TemplateRequest): Promise<TemplateResult> {
    const { workspace, kubeconfig } = request;
    if (kubeconfig === undefined) return this.runTemplate(request, []);
    return templateWithLookup({ workspace, kubeconfig, version: await this.version() }, (own, flags) =>
      this.runTemplate({ ...request, workspace: own }, flags),
    );
  }

  private async runTemplate(request: TemplateRequest, more: string[]): Promise<TemplateResult> {
    const { workspace, release, namespace, values, capabilities } = request;
    const timeoutMs = Math.min(this.options.timeoutMs, request.timeoutMs ?? Infinity);
    const flags = [`--namespace=${namespace}`, '--include-crds', '--values=-', ...capabilityFlags(capabilities)];
    const result = await this.execute(['template', ...flags, ...more, '--', release, workspace.chart], {
      home: workspace.home,
      timeoutMs,
      input: `${yamlSafeJson(values)}\n`,
    });
    if (!result) return { status: 'refused', error: TOO_MUCH_MEMORY };
    if (result.isMaxBuffer) return { status: 'refused', error: TOO_MUCH_OUTPUT };
    if (!result.failed) return { status: 'rendered', output: result.stdout };
    if (result.timedOut) {
      return { status: 'failed', message: `Helm did not finish in ${timeoutMs / 1000}s` };
    }
    const error = /^Error: (.*)/ms.exec(result.stderr)?.[1];
    if (result.exitCode === 1 && error !== undefined) {
      const cause = error.replaceAll(`${workspace.chart}/`, '').replaceAll(workspace.chart, '.');
      return { status: 'refused', error: cause, output: result.stdout };
    }
    // A crash dump is left out: it can hold values.
    const cause = result.signal ?? result.code ?? `exit code ${String(result.exitCode)}`;
    return { status: 'failed', message: `Helm stopped unexpectedly (${cause})` };
  }

  /** Ends the processes that are running, and starts no more. */
  close(): void {
    this.closing.abort();
  }

  private async askVersion(): Promise<string> {
    const { program } = this.options;
    const home = await mkdtemp(join(tmpdir(), 'tenantry-helm-'));
    const result = await this.execute(['version', '--template={{.Version}}'], { home, input: '' }).finally(() =>
      rm(home, { recursive: true, force: true }),
    );
    if (!result || result.failed) {
      const cause = result?.code === 'ENOENT' ? 'was not found' : 'does not run';
      throw new UnreachableError(`charts are rendered with Helm, but "${program}" ${cause}; ${INSTALL}`);
    }
    const [version, major, minor] = /^v?(\d+)\.(\d+)\S*/.exec(result.stdout) ?? [];
    if (version && (major === '4' || (major === '3' && Number(minor) >= 6))) return version;
    throw new UnreachableError(`"${program}" is ${version ? `Helm ${version}` : 'not a supported Helm'}; ${INSTALL}`);
  }

  private async execute(
    args: string[],
    { home, input, timeoutMs = this.options.timeoutMs }: { home: string; input: string; timeoutMs?: number },
  ): Promise<Execution | undefined> {
    const { execa } = await import('execa');
    const running = execa(this.options.program, args, {
      input,
      env: { ...privateEnvironment(home), PATH: this.options.path },
      extendEnv: false,
      reject: false,
      stripFinalNewline: false,
      timeout: timeoutMs,
      killSignal: 'SIGKILL',
      maxBuffer: LIMITS.renderOutputBytes,
      cancelSignal: this.closing.signal,
    });
    return withinMemory(running);
  }
}

interface Execution {
  stdout: string;
  stderr: string;
  failed: boolean;
  timedOut: boolean;
  isMaxBuffer: boolean;
  exitCode?: number;
  signal?: string;
  code?: string;
}

function privateEnvironment(home: string): Record<string, string> {
  return {
    HOME: home,
    KUBECONFIG: join(home, 'no-kubeconfig'),
    HELM_CACHE_HOME: join(home, 'cache'),
    HELM_CONFIG_HOME: join(home, 'config'),
    HELM_DATA_HOME: join(home, 'data'),
    // The process is short-lived: collecting garbage less often makes it faster.
    GOGC: '400',
    ...GO_MEMORY,
  };
}

function capabilityFlags(capabilities: Capabilities | undefined): string[] {
  const { kubeVersion = OFFLINE_KUBE_VERSION, apiVersions = [] } = capabilities ?? {};
  const flags = [`--kube-version=${kubeVersion}`];
  for (let start = 0; start < apiVersions.length; start += API_VERSIONS_PER_ARGUMENT) {
    flags.push(`--api-versions=${apiVersions.slice(start, start + API_VERSIONS_PER_ARGUMENT).join()}`);
  }
  return flags;
}
