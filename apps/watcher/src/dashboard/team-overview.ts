import type { PullKey } from '@tenantry/api';
import { KINDS } from '@tenantry/commands';
import { type Catalog, type Diagnostic, kindOf, memoized, type Rollout, type Suspension } from '@tenantry/model';
import { type Snapshot, teamOfFile, tenantOfUnit } from '@tenantry/pipeline';
import { type PullEntry, pullForTeams, rolloutAmong } from '@tenantry/pulls';
import { diagnosticsAt, type KnownUnit, type Overview, type Visible } from './overview.ts';

/** The names of the tenants that these groups belong to, sorted. */
export function tenantsOf({ followed }: Overview, groups: readonly string[]): string[] {
  const byGroup = followed && tenantsByGroup(followed.catalog.units);
  return [...new Set(groups.flatMap((group) => byGroup?.get(group) ?? []))].sort();
}

const tenantsByGroup = memoized((units: Catalog['units']): Map<string, string[]> => {
  const tenants = new Map<string, string[]>();
  for (const unit of units.values()) {
    const kind = kindOf({ kinds: KINDS }, unit);
    for (const group of kind.groupsOf?.(unit) ?? []) {
      if (!tenants.has(group)) tenants.set(group, []);
      tenants.get(group)?.push(kind.tenantNameOf?.(unit.id) ?? '');
    }
  }
  return tenants;
});

/** Some tenants, their teams' units and files, and the pull requests that concern nobody else. */
export class TeamOverview implements Visible {
  constructor(
    private readonly whole: Overview,
    private readonly tenants: ReadonlySet<string>,
  ) {}

  get options(): Visible['options'] {
    return this.whole.options;
  }

  get tip(): Snapshot | undefined {
    return this.whole.tip;
  }

  get followed(): Snapshot | undefined {
    return this.whole.followed;
  }

  get synced(): string | undefined {
    return this.whole.synced;
  }

  get suspensions(): Suspension[] {
    return this.whole.suspensions.filter(({ unit }) => unit === undefined || !this.hides(unit));
  }

  get rollouts(): Rollout[] {
    return this.whole.rollouts.flatMap((rollout) => rolloutAmong(rollout, (id) => !this.hides(id)) ?? []);
  }

  parts(): unknown[] {
    return [
      this.tip?.catalog.revision,
      this.synced,
      JSON.stringify([this.suspensions, this.rollouts, [...this.diagnostics()]]),
      ...this.pulls(),
      ...this.units().flatMap(({ id, definition, record }) => [id, definition?.digest, record]),
    ];
  }

  unit(id: string): KnownUnit | undefined {
    return this.hides(id) ? undefined : this.whole.unit(id);
  }

  units(): KnownUnit[] {
    return this.whole.units().filter(({ id }) => !this.hides(id));
  }

  pulls(): PullEntry[] {
    return this.whole
      .pulls()
      .filter((entry) => this.#isOwn(entry))
      .map(pullForTeams);
  }

  pull(key: PullKey): PullEntry | undefined {
    const entry = this.whole.pull(key);
    if (!entry || !this.#isOwn(entry)) return undefined;
    const { made, ...rest } = pullForTeams(entry);
    const diagnostics = made?.preview.diagnostics.filter(({ file }) => this.showsTextOf(file)) ?? [];
    return { ...rest, made: made && { ...made, preview: { ...made.preview, diagnostics } } };
  }

  /** While a unit changes hands, its record has what the earlier owner wrote. So both must be the team's. */
  hides(id: string): boolean {
    const sides = [this.followed?.catalog.units.get(id), this.whole.view.records.get(id)].flatMap((side) => side ?? []);
    return sides.length === 0 || !sides.every((side) => this.#has(tenantOfUnit({ kinds: KINDS }, side)));
  }

  notesOf(id: string): ReturnType<Visible['notesOf']> {
    return this.hides(id) ? undefined : this.whole.notesOf(id);
  }

  diagnostics(): Map<Diagnostic, string> {
    const units = this.units();
    const ofFiles = this.tip?.catalog.diagnostics.filter(({ file }) => this.showsTextOf(file)) ?? [];
    const ofUnits = units.flatMap(({ definition }) => definition?.errors ?? []);
    const notes = units.map(({ id }) => [id, this.notesOf(id)] as const);
    return diagnosticsAt(this.tip, [...ofFiles, ...ofUnits], notes);
  }

  /** Not the platform's, even where it defines the tenant: a file may hold several. */
  showsTextOf(file: string): boolean {
    return this.followed !== undefined && this.#has(teamOfFile(this.followed, file));
  }

  #has(tenant: string | undefined): boolean {
    return tenant !== undefined && this.tenants.has(tenant);
  }

  #isOwn({ tenants }: PullEntry): boolean {
    return tenants?.every((name) => this.#has(name)) === true;
  }
}
