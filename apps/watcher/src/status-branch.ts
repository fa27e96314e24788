import { digestOf, ROLLOUTS_FILE } from '@tenantry/model';
import { rolloutsFileOf, statusDigestOf } from '@tenantry/report';
import type { StatusTask } from '@tenantry/service';

/** Equal for two statuses that would give the same files. */
export function digestOfStatus({ result, held, refused }: StatusTask): string {
  return digestOf([held, refused, rolloutsFileOf(result), result.units.map((unit) => statusDigestOf(unit)).join()]);
}

/** Sends a worker only what has changed since our last commit, unless someone else has moved the branch. */
export class StatusBranch {
  #last: { commit: string; digests: ReadonlyMap<string, string> } | undefined;

  /** `write` gives its commit, if it made one. */
  constructor(private readonly write: (task: StatusTask) => Promise<string | undefined>) {}

  async push(task: StatusTask): Promise<string | undefined> {
    const digests = new Map(task.result.units.map((unit) => [unit.id, statusDigestOf(unit)]));
    digests.set(ROLLOUTS_FILE, digestOf([rolloutsFileOf(task.result)]));
    const partial = task.held === undefined ? this.#partOf(task, digests) : undefined;
    const commit = (partial && (await this.write(partial))) ?? (await this.write(task));
    if (commit) this.#last = task.held === undefined ? { commit, digests } : undefined;
    return commit;
  }

  #partOf(task: StatusTask, digests: ReadonlyMap<string, string>): StatusTask | undefined {
    if (!this.#last) return undefined;
    const { commit, digests: before } = this.#last;
    const changed = new Set([...before.keys(), ...digests.keys()].filter((id) => before.get(id) !== digests.get(id)));
    if (changed.size === 0) return undefined;
    const units = task.result.units.map((unit) => {
      const { id, state, message, revision } = unit;
      return changed.has(id) ? unit : { id, state, message, revision, changes: [] };
    });
    return {
      ...task,
      result: { ...task.result, units },
      since: { commit, units: [...changed].filter((id) => id !== ROLLOUTS_FILE) },
    };
  }
}
