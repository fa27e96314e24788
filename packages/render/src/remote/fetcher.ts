import {
  type ChartAccess,
  type ChartPull,
  type ChartReference,
  type ChartSource,
  type Diagnostic,
  digestOf,
  type Environment,
  errorAt,
  messageOf,
  warningAt,
} from '@tenantry/model';
import type { Network } from '@tenantry/net';
import { LRUCache } from 'lru-cache';
import { unpack } from './archive.ts';
import { Attempts } from './attempts.ts';
import { sha256Of } from './digest.ts';
import { DiskCache, type StoredArchive } from './disk-cache.ts';
import { Download, type DownloadOptions } from './download.ts';
import { codeOf, FetchFault } from './fault.ts';
import { HostRule } from './host-rule.ts';
import { hostOf, urlOf } from './hosts.ts';
import { Logins } from './logins.ts';
import { pullFromRegistry } from './registry.ts';
import { Repositories } from './repository.ts';

const BYTES_KEPT = 256 * 2 ** 20;
const WITHHELD =
  'it could not be had without a login, which a team gets only if the platform uses the chart or lists its host in charts.allowHosts';

export interface FetchOptions {
  network: Pick<Network, 'fetch'>;
  cacheDirectory: string;
  /** For getting one chart; two minutes by default. */
  timeoutMs?: number;
}

export interface FetchedChart {
  chart: ChartSource;
  diagnostics: Diagnostic[];
  /** Set when a diagnostic is an error. The chart is then not whole. */
  state?: FetchFault['state'];
}

interface Pulled extends StoredArchive {
  digest: string;
  files: ReadonlyMap<string, Buffer>;
  /** Why it is not on disk. */
  uncached?: string;
}

/** Who wants a chart: the main branch, or a preview with its rule. One's failures must not make another wait. */
interface Asker {
  attempts: Attempts<Pulled>;
  rule?: HostRule;
}

interface Wanted extends Pick<DownloadOptions, 'admit'> {
  reference: ChartReference;
  isAnonymous: boolean;
}

/** Gets the parts of charts that are not in the repository. */
export class ChartFetcher {
  readonly #memory = new LRUCache<string, Pulled>({ maxSize: BYTES_KEPT });
  readonly #repositories = new Repositories();
  /** An index that a login has read tells which private charts there are. */
  readonly #publicRepositories = new Repositories();
  readonly #silentHosts: DownloadOptions['silentHosts'] = new Map();
  readonly #trusted: Asker = { attempts: new Attempts() };
  readonly #previews = new WeakMap<ChartAccess, Asker>();

  constructor(
    private readonly env: Environment,
    private readonly options: FetchOptions | undefined,
  ) {}

  async fetch(chart: ChartSource, base?: ChartAccess): Promise<FetchedChart> {
    if (chart.type === 'builtin' || chart.pulls.length === 0) return { chart, diagnostics: [] };
    const asker = base ? this.#previewOf(base) : this.#trusted;
    const outcomes = await Promise.all(
      chart.pulls.map(async (pull) => ({ pull, got: await this.#get(pull.reference, asker).catch(faultOf) })),
    );
    const diagnostics = outcomes.flatMap(({ pull, got }) => diagnosticsOf(pull, got));
    const states = outcomes.flatMap(({ got }) => (got instanceof FetchFault ? got.state : []));
    if (states.length > 0) return { chart, diagnostics, state: states.includes('Failed') ? 'Failed' : 'Blocked' };

    const pulled = outcomes.flatMap(({ pull, got }) => (got instanceof FetchFault ? [] : { pull, got }));
    const digest = digestOf([chart.digest, pulled.map(({ got }) => got.digest)]);
    return { chart: { ...chart, digest, fetched: pulled.map(({ pull, got }) => filesOf(pull, got)) }, diagnostics };
  }

  #previewOf(base: ChartAccess): Asker {
    const hostsOf = (reference: ChartReference): Promise<readonly string[]> =>
      this.#get(reference, this.#trusted).then(
        ({ hosts }) => hosts,
        () => [],
      );
    const asker = this.#previews.get(base) ?? { attempts: new Attempts(), rule: new HostRule(base, hostsOf) };
    this.#previews.set(base, asker);
    return asker;
  }

  async #get(reference: ChartReference, { attempts, rule }: Asker): Promise<Pulled> {
    const isAnonymous = rule?.allowsLogin(reference) === false;
    // What a login has put into the cache is not for those who get none.
    const key = digestOf([reference.repo, reference.name, reference.version, ...(isAnonymous ? ['anonymous'] : [])]);
    const admit = async (host: string): Promise<void> => rule?.admit(host, hostOf(urlOf(reference)));
    if (rule) await admit(hostOf(urlOf(reference)));
    const pulled =
      this.#memory.get(key) ?? (await attempts.run(key, () => this.#load(key, { reference, admit, isAnonymous })));
    // What is cached is held to the rule as if it were fetched now.
    for (const host of pulled.hosts) await admit(host);
    return pulled;
  }

  async #load(key: string, wanted: Wanted): Promise<Pulled> {
    if (!this.options) throw new FetchFault('this process does not fetch charts');
    const disk = new DiskCache(this.options.cacheDirectory);
    const stored = await disk.read(key);
    const archive = stored ?? (await this.#download(wanted, this.options));
    const files = await unpack(archive.content);
    // Packing has applied it, and Helm would apply it again to the packed subcharts.
    files.delete('.helmignore');
    const pulled: Pulled = { ...archive, digest: sha256Of(archive.content), files };
    if (!stored) await disk.write(key, archive).catch((error: unknown) => (pulled.uncached = codeOf(error)));
    const size = [...files.values()].reduce((sum, { length }) => sum + length, archive.content.length);
    this.#memory.set(key, pulled, { size });
    return pulled;
  }

  async #download(
    { reference, admit, isAnonymous }: Wanted,
    { network, timeoutMs = 120_000 }: FetchOptions,
  ): Promise<StoredArchive> {
    const own = await Logins.read(this.env);
    const [logins, repositories] = isAnonymous ? [Logins.NONE, this.#publicRepositories] : [own, this.#repositories];
    const download = new Download({ network, logins, admit, silentHosts: this.#silentHosts, timeoutMs });
    const pulling = reference.repo.startsWith('oci:')
      ? pullFromRegistry(reference, download)
      : repositories.pull(reference, download);
    const archive = await pulling.catch((error: unknown) => {
      // Servers hide a private chart in many ways: with a 401, a 404, a shorter index or a page to sign in.
      const mayBePrivate = isAnonymous && own.for(urlOf(reference)) && faultOf(error).code !== 'chart-host-not-allowed';
      throw mayBePrivate ? new FetchFault(WITHHELD, 'chart-login-withheld') : error;
    });
    return { ...archive, hosts: [...download.hosts] };
  }
}

function faultOf(error: unknown): FetchFault {
  return error instanceof FetchFault ? error : new FetchFault(messageOf(error));
}

/** A dependency stays packed, as `helm dependency build` leaves it. */
function filesOf({ reference, into }: ChartPull, { files, content, version }: Pulled): ReadonlyMap<string, Buffer> {
  return into === undefined ? files : new Map([[`${into}/${reference.name}-${version}.tgz`, content]]);
}

function diagnosticsOf({ reference, source }: ChartPull, got: Pulled | FetchFault): Diagnostic[] {
  const subject = `chart ${reference.name} ${reference.version} from ${reference.repo}`;
  if (got instanceof FetchFault) return [errorAt(source, got.code, `${subject}: ${got.message}`)];
  const uncached = `${subject} cannot be written to the cache (${got.uncached}), so each start fetches it again`;
  return got.uncached ? [warningAt(source, 'chart-not-cached', uncached)] : [];
}
