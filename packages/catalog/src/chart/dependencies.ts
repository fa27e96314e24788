import { posix } from 'node:path';
import {
  type ChartPull,
  type Diagnostic,
  errorAt,
  isExactVersion,
  LIMITS,
  listAt,
  type SourceLocation,
  textAt,
  valueAt,
  versionsWithin,
  type YamlDocument,
} from '@tenantry/model';
import type { Layout } from '../tree/layout.ts';
import { type ChartDirectory, ignoredBy, listChart } from './files.ts';
import { CHART_NAME, parseRepo } from './reference.ts';

/** Undefined for a file that cannot be parsed. */
export type LoadDocument = (file: string) => Promise<YamlDocument | undefined>;

/** The chart, or one of its subcharts. */
interface Member extends ChartDirectory {
  /** Its path within the whole chart: empty, or with a slash at its end. */
  prefix: string;
  /** The directories of the charts that led to it. */
  trail: readonly string[];
}

interface Dependency {
  name: string;
  repository: string;
  range: string;
  source: SourceLocation;
}

/** Does what `helm dependency build` does, as far as the tree goes, and lists what is left to be fetched. */
export class ChartAssembly {
  readonly files = new Map<string, string>();
  readonly pulls: ChartPull[] = [];
  readonly errors: Diagnostic[] = [];

  private constructor(
    private readonly layout: Layout,
    private readonly load: LoadDocument,
  ) {}

  static async of(chart: ChartDirectory, layout: Layout, load: LoadDocument): Promise<ChartAssembly> {
    const assembly = new ChartAssembly(layout, load);
    await assembly.#add({ ...chart, prefix: '', trail: [] });
    return assembly;
  }

  async #add(member: Member): Promise<void> {
    for (const [path, real] of member.files) this.files.set(member.prefix + path, real);
    const subcharts = subchartsOf(member);
    const present = new Set<string | undefined>();
    for (const subchart of subcharts) {
      present.add(textAt((await this.#document(subchart, 'Chart.yaml'))?.value, 'name'));
      await this.#add(subchart);
    }

    // What is wrong with a Chart.yaml as a whole is left for Helm to tell.
    const stem = member.files.has('requirements.yaml') ? 'requirements' : 'Chart';
    const document = await this.#document(member, `${stem}.yaml`);
    if (!document) return;
    // Helm names the lock by the chart's apiVersion, wherever the dependencies are listed, and reads either.
    const lockFile = [`${stem}.lock`, 'Chart.lock', 'requirements.lock'].find((name) => member.files.has(name));
    for (const [index, entry] of listAt(document.value, 'dependencies').entries()) {
      const [name, repository] = [textAt(entry, 'name'), textAt(entry, 'repository')];
      if (!name || !repository || present.has(name) || holdsArchive(member, name)) continue;
      const dependency = {
        name,
        repository,
        range: versionOf(entry),
        source: document.locate(['dependencies', index]),
      };
      const fault = await this.#supply(member, dependency, lockFile ?? `${stem}.lock`);
      if (fault) this.errors.push(errorAt(dependency.source, 'invalid-dependency', `dependency "${name}": ${fault}`));
    }
  }

  /** Gives what is wrong, if anything. */
  async #supply(member: Member, dependency: Dependency, lockFile: string): Promise<string | undefined> {
    const { name, repository, range, source } = dependency;
    if (!CHART_NAME.test(name)) return 'its name must be letters, digits, ".", "_" and "-"';
    if (!(await versionsWithin(range, []))) return 'its version must be a version, or a range of them';
    if (repository.startsWith('file://')) return this.#link(member, dependency);
    if (/^(?:@|alias:)/.test(repository)) return 'its repository is a name from "helm repo add"; write the URL';
    const parsed = parseRepo(repository);
    if ('fault' in parsed) return `its repository ${parsed.fault}`;

    const lock = await this.#document(member, lockFile);
    if (!lock && member.files.has(lockFile)) return `${lockFile} cannot be read; run "helm dependency update"`;
    const locked = listAt(lock?.value, 'dependencies').filter((entry) => textAt(entry, 'name') === name);
    if (locked.length === 0 && !isExactVersion(range)) {
      const remedy = `run "helm dependency update ${member.path}" and commit ${lockFile}, or give an exact version`;
      return `"${range}" is a range with no lock, so one commit could mean different charts; ${remedy}`;
    }
    const [version] =
      locked.length === 0
        ? [range]
        : ((await versionsWithin(range, locked.map(versionOf).filter(isExactVersion))) ?? []);
    if (version === undefined)
      return `${lockFile} has no version of it within "${range}"; run "helm dependency update"`;
    this.pulls.push({ reference: { ...parsed, name, version }, into: `${member.prefix}charts`, source });
    return undefined;
  }

  async #link(member: Member, { name, repository, range }: Dependency): Promise<string | undefined> {
    const chart = await listChart(
      this.layout,
      await this.layout.resolve(member.path, repository.slice('file://'.length)),
    );
    if (typeof chart === 'string') return `${repository} ${chart}`;
    const trail = [...member.trail, member.path];
    if (trail.includes(chart.path)) return `${repository} leads back to a chart that depends on it`;
    if (this.files.size + chart.files.size > LIMITS.chartEntries)
      return `with it the chart has more than ${LIMITS.chartEntries} files`;

    const metadata = (await this.#document(chart, 'Chart.yaml'))?.value;
    if (textAt(metadata, 'name') !== name) return `the Chart.yaml at ${repository} does not have this name`;
    const version = versionOf(metadata);
    // Helm would render it all the same, but without its alias and condition.
    if (range !== '*' && !(await versionsWithin(range, [version]))?.length) {
      return `${repository} has version ${version}, which is not within "${range}"`;
    }
    const prefix = `${member.prefix}charts/${name}-${version.replace(/[^\w.+-]/g, '')}/`;
    if (this.files.has(`${prefix}Chart.yaml`)) return undefined;
    const helmignore = chart.files.get('.helmignore');
    const isIgnored = ignoredBy(helmignore ? new TextDecoder().decode(await this.layout.tree.read(helmignore)) : '');
    const files = new Map([...chart.files].filter(([path]) => !isIgnored(path)));
    await this.#add({ path: chart.path, files, prefix, trail });
    return undefined;
  }

  async #document({ files }: ChartDirectory, name: string): Promise<YamlDocument | undefined> {
    const file = files.get(name);
    return file === undefined ? undefined : this.load(file);
  }
}

function subchartsOf({ path: parent, files, prefix, trail }: Member): Member[] {
  return [...files].flatMap(([path, real]) => {
    const within = /^(charts\/[^/._][^/]*\/)Chart\.yaml$/.exec(path)?.[1];
    if (within === undefined) return [];
    const own = [...files].filter(([other]) => other.startsWith(within));
    return {
      path: posix.dirname(real),
      files: new Map(own.map(([other, file]) => [other.slice(within.length), file])),
      prefix: prefix + within,
      trail: [...trail, parent],
    };
  });
}

function holdsArchive({ files }: Member, name: string): boolean {
  const start = `charts/${name}`;
  return [...files.keys()].some(
    (path) => path.startsWith(start) && /^(?:-v?\d+\.[^/]*)?\.tgz$/.test(path.slice(start.length)),
  );
}

function versionOf(entry: unknown): string {
  const version = valueAt(entry, 'version');
  return ((typeof version === 'string' || typeof version === 'number') && String(version).trim()) || '*';
}
