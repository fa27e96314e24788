import type { RolloutRecord, UnitRecord } from '@tenantry/apply';
import { isInSource } from '@tenantry/model';
import { directoryOf, type Snapshot, type Withheld } from '@tenantry/pipeline';
import { ABSENT, recordedVersionOf, versionOf } from './changes/versions.ts';
import type { Readings } from './readings.ts';

/** Each costs a read of the repository. What is left is looked for in the next pass. */
const MOST_READ_IN_A_PASS = 8;
const RETRY_MS = 60_000;

/** Finds the commits that have the versions which waiting units keep. */
export class AppliedVersions {
  #pins: ReadonlyMap<string, Snapshot> = new Map();
  /** By commit, when it was last read in vain. */
  #tried = new Map<string, number>();

  constructor(private readonly readings: Readings) {}

  async of(
    ids: Iterable<string>,
    tip: Snapshot,
    rollouts: readonly RolloutRecord[],
    recordOf: (id: string) => UnitRecord | undefined,
  ): Promise<Withheld> {
    const pins = new Map<string, Snapshot>();
    const skipped = new Set(ids);
    function pinTo(earlier: Snapshot | undefined, id: string): boolean {
      const version = recordedVersionOf(recordOf(id));
      if (!earlier || version === ABSENT || versionOf(earlier.catalog.units.get(id)) !== version) return false;
      pins.set(id, earlier);
      return skipped.delete(id);
    }
    const lacking = (): string[] => [...skipped].filter((id) => recordedVersionOf(recordOf(id)) !== ABSENT);

    for (const id of [...skipped]) pinTo(this.#pins.get(id), id);
    for (const earlier of new Set(this.#pins.values())) for (const id of lacking()) pinTo(earlier, id);
    const records = lacking().flatMap((id) => recordOf(id) ?? []);
    const candidates = candidatesFor(records, tip, rollouts);
    this.#tried = new Map([...this.#tried].filter(([, at]) => at > Date.now() - RETRY_MS));
    const untried = [...candidates].filter(([commit]) => !this.#tried.has(commit));
    for (const [commit, read] of untried.slice(0, MOST_READ_IN_A_PASS)) {
      const missing = lacking();
      if (missing.length === 0) break;
      // A force-push may have taken it away.
      const reading = this.readings.of<Snapshot | 'gone' | 'late'>(commit, 0, () => read().catch(() => 'gone'));
      const found = await reading.promptly('late');
      if (found === 'late') break;
      const earlier = found === 'gone' ? undefined : found;
      if (missing.filter((id) => pinTo(earlier, id)).length === 0) this.#tried.set(commit, Date.now());
    }

    const isSame = pins.size === this.#pins.size && [...pins].every(([id, earlier]) => this.#pins.get(id) === earlier);
    if (!isSame) this.#pins = pins;
    return { pins: this.#pins, skipped };
  }
}

/** By name, the revisions that may have these records' versions, the likeliest first. */
function candidatesFor(
  records: readonly UnitRecord[],
  tip: Snapshot,
  rollouts: readonly RolloutRecord[],
): Map<string, () => Promise<Snapshot>> {
  const candidates = new Map<string, () => Promise<Snapshot>>();
  const { history } = tip;
  if (!history) return candidates;
  // One commit from just before the change has them all, where each record may name another.
  const bases = rollouts.flatMap((rollout) => rollout.bases);
  for (const commit of bases) candidates.set(commit, () => history.at(commit));
  for (const { revision, team = '', teamDirectory: home } of records) {
    // The teams' directory may have a name like a source's home.
    if (!isInSource(home) || home === directoryOf(tip, team)) {
      candidates.set(revision, () => history.at(revision));
      continue;
    }
    for (const commit of [tip.catalog.revision, ...bases]) {
      candidates.set(`${commit} ${home} ${revision}`, async () => {
        const platform = commit === tip.catalog.revision ? tip : await history.at(commit);
        const repository = platform.checkouts.get(home)?.repository;
        return repository
          ? platform.withSource(home, await repository.tree(await repository.fetch(revision)))
          : platform;
      });
    }
  }
  return candidates;
}
