import type { ClusterView } from '@tenantry/apply';
import { type Repository, repositoryNameOf } from '@tenantry/git';
import {
  type Catalog,
  type Diagnostic,
  groupBy,
  isError,
  memoized,
  placeInSource,
  type Preview,
  type ReadSource,
  sourceOfUnit,
  tenantIdOf,
  type Tree,
  type Unit,
  type UnitResult,
} from '@tenantry/model';
import { type Merge, mergeSourceSnapshot, type Snapshot, type SyncOutcome, teamOfFile } from '@tenantry/pipeline';
import type { MergeInput, Origin } from '../origin.ts';

/** Each look back costs a request, for each of hundreds of repositories. */
const LOOK_BACK = 5;

/** How the API names a repository. Another port is another forge, but that of SSH says nothing of the forge. */
export function nameOnForgeOf(url: string): string {
  const port = /^https?:/i.test(url) ? URL.parse(url)?.port : '';
  return repositoryNameOf(url).replace('/', port ? `:${port}/` : '/');
}

export function branchKeyOf(url: string, branch: string | undefined): string {
  return `${nameOnForgeOf(url)} ${branch ?? ''}`;
}

/** Those that have been fetched, by repository and branch. Several may each read a directory of the same. */
export const sourcesByBranch = memoized(({ catalog, checkouts }: Snapshot) =>
  groupBy(
    [...catalog.sources.values()].filter(({ home }) => checkouts.get(home)?.tree),
    ({ home, repo }) => branchKeyOf(repo, checkouts.get(home)?.branch),
  ),
);

const unitsByHome = memoized((catalog: Catalog) =>
  groupBy([...catalog.units.values()], ({ source }) => placeInSource(catalog, source.file)?.source.home ?? ''),
);

const resultsByHome = memoized((units: readonly UnitResult[], catalog: Catalog, view: ClusterView) =>
  groupBy(units, ({ id }) => sourceOfUnit(catalog, id, view.records.get(id))?.home ?? ''),
);

/** One branch of a team's own repository. Nothing passes here but what the `Source`s that follow it define. */
export class SourceOrigin implements Origin {
  readonly lookBack = LOOK_BACK;

  constructor(
    readonly ofTeam: string,
    private readonly key: string,
    private readonly repository: Repository,
    readonly leftOut: Origin['leftOut'],
  ) {}

  sourcesIn(snapshot: Snapshot): readonly ReadSource[] {
    return sourcesByBranch(snapshot).get(this.key) ?? [];
  }

  treeIn(snapshot: Snapshot): Tree {
    const [tree] = this.#treesIn(snapshot);
    if (!tree) throw new Error(`the snapshot lacks ${this.ofTeam}`);
    return tree;
  }

  pathOf(file: string, snapshot: Snapshot): string | undefined {
    const place = placeInSource(snapshot.catalog, file);
    return place && this.sourcesIn(snapshot).includes(place.source) ? place.path : undefined;
  }

  /** Otherwise each commit of the platform would start every team's previews over. */
  isSameBase(before: Snapshot, after: Snapshot): boolean {
    const basisOf = (snapshot: Snapshot): string => {
      const { instance, units } = snapshot.catalog;
      const tenants = this.sourcesIn(snapshot).map(({ team }) => units.get(tenantIdOf(team))?.digest);
      const own = this.#unitsIn(snapshot).map(({ digest }) => digest);
      return JSON.stringify([this.#treesIn(snapshot).map(({ revision }) => revision), instance, tenants, own]);
    };
    return basisOf(before) === basisOf(after);
  }

  async at(commit: string, { tip }: { tip: Snapshot | undefined }): Promise<Snapshot> {
    if (!tip) throw new Error(`this process does not lead an instance that has ${this.ofTeam}`);
    const behind = this.sourcesIn(tip).filter(({ tree }) => tree?.revision !== commit);
    return behind.length === 0 ? tip : withTree(tip, behind, await this.repository.tree(commit));
  }

  async merge({ base, trees, ...change }: MergeInput): Promise<Merge> {
    const [first, ...others] = this.sourcesIn(base);
    const start = trees.tree ? await withTree(base, others, trees.tree) : base;
    const merge = await mergeSourceSnapshot({ ...change, base: start, trees, home: first?.home ?? '' });
    // As the catalog names them, so that none is taken for a file of the platform.
    return { ...merge, changedPaths: merge.changedPaths.map((path) => `${first?.home ?? ''}/${path}`) };
  }

  catalogIn(snapshot: Snapshot): Catalog {
    const units = new Map(this.#unitsIn(snapshot).map((unit) => [unit.id, unit]));
    return { ...snapshot.catalog, units, teamRoots: [] };
  }

  shown({ rollout, ...preview }: Preview, base: Snapshot, { snapshot: merged = base }: Merge): Preview {
    const own = new Set([base, merged].flatMap((snapshot) => this.#unitsIn(snapshot)).map(({ id }) => id));
    const units = preview.units.filter(({ id }) => own.has(id));
    // It may break the same team's other files. What is wrong in one of the platform's charts, its unit tells.
    const isOfTeam = (file: string): boolean =>
      this.sourcesIn(base).some(({ team }) => team === teamOfFile(base, file));
    const isTold = (found: Diagnostic): boolean =>
      this.pathOf(found.file, base) !== undefined || (isError(found) && isOfTeam(found.file));
    const frozenUntil = rollout?.frozenUntil;
    const waves = [units.map(({ id }) => id)];
    return {
      ...preview,
      base: this.treeIn(base).revision,
      units,
      diagnostics: preview.diagnostics.filter(isTold),
      unconfirmed: preview.unconfirmed.filter((id) => own.has(id)),
      // A team's commit waits for a freeze, and for no wave.
      ...(frozenUntil && { rollout: { after: [], waves, atOnce: [], soakMs: 0, checks: [], frozenUntil } }),
    };
  }

  /** The pass, as if it had been of this repository alone. `wasOwn` tells of the units whose records have gone. */
  passIn(pass: SyncOutcome & { snapshot: Snapshot }, view: ClusterView, wasOwn: (id: string) => boolean): SyncOutcome {
    const { snapshot, result, departed, superseded } = pass;
    const [revision = '', ...others] = new Set(this.#treesIn(snapshot).map((tree) => tree.revision));
    const byHome = resultsByHome(result.units, snapshot.catalog, view);
    const units = this.sourcesIn(snapshot).flatMap(({ id, home }) => [
      ...(byHome.get(home) ?? []),
      ...(resultsById(result.units).get(id) ?? []),
    ]);
    const diagnostics = result.diagnostics.filter(({ file }) => this.pathOf(file, snapshot) !== undefined);
    return {
      ...pass,
      result: { revision, units, diagnostics },
      departed: departed.filter(({ id }) => wasOwn(id)),
      superseded: superseded || revision === '' || others.length > 0,
    };
  }

  #treesIn(snapshot: Snapshot): Tree[] {
    return this.sourcesIn(snapshot).flatMap(({ home }) => snapshot.checkouts.get(home)?.tree ?? []);
  }

  /** With that of each `Source`, which tells when its path cannot be read. */
  #unitsIn(snapshot: Snapshot): Unit[] {
    const { catalog } = snapshot;
    return this.sourcesIn(snapshot).flatMap(({ id, home }) => [
      ...(unitsByHome(catalog).get(home) ?? []),
      ...[catalog.units.get(id) ?? []].flat(),
    ]);
  }
}

const resultsById = memoized((units: readonly UnitResult[]) => groupBy(units, ({ id }) => id));

async function withTree(snapshot: Snapshot, sources: readonly ReadSource[], tree: Tree): Promise<Snapshot> {
  let replaced = snapshot;
  for (const { home } of sources) replaced = await replaced.withSource(home, tree);
  return replaced;
}
