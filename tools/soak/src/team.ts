import type { WorkingCopy } from '@tenantry/sandbox';
import { type Objects, TEAM, teamFilesOf, teamUnitsOf } from './model.ts';

/** A team's own repository. Like the platform's people, the team reaches Gitea directly. */
export class TeamRepository {
  /** The units of each commit. */
  readonly said = new Map<string, Record<string, Objects>>();
  #version = 0;

  constructor(
    private readonly clone: WorkingCopy,
    private readonly dropped: Set<string>,
  ) {}

  get units(): Record<string, Objects> {
    return teamUnitsOf(this.#version);
  }

  /** Updates one unit, adds a second and removes a third. */
  async commit(): Promise<void> {
    this.dropped.add(`ConfigMap/${TEAM}/version-${this.#version}`);
    const removals = Object.fromEntries(Object.keys(teamFilesOf(this.#version)).map((path) => [path, null]));
    this.#version++;
    const files = { ...removals, ...teamFilesOf(this.#version) };
    this.said.set(await this.clone.commit(`Release version ${this.#version}`, files), this.units);
    await this.clone.push('origin', 'main');
  }
}
