import type { Snapshot } from '@tenantry/pipeline';
import type { PriorityGate } from '@tenantry/service';
import type { Previewer } from './previewer.ts';
import type { Progress } from './progress.ts';
import { PullBoard } from './pull-board.ts';

/** An instance that the service is to run, and that no other service is known to. */
export interface ListedInstance {
  name: string;
  path: string;
  /** Why this process cannot lead it. While there is none, it is about to. */
  failure: string | undefined;
}

/** What there is of an instance while this process leads it. */
export interface Leader {
  previewer: Pick<Previewer, 'preview'>;
  progress: Progress;
  priorityGate: Pick<PriorityGate, 'claim' | 'giveWay'>;
  /** Asks for another pass. */
  onConfirmation: () => void;
  /** Its snapshot is the latest, also where that makes no difference to the pull requests. */
  tip?: { snapshot: Snapshot; held: boolean; synced: boolean };
}

export interface PullInstance extends ListedInstance {
  leader: Leader | undefined;
}

/** The instances that one service speaks for on a pull request. */
export class Instances {
  readonly #leaders = new Map<string, Leader>();
  readonly #boards = new Map<string, PullBoard>();

  constructor(private readonly listed: () => readonly ListedInstance[]) {}

  /** By name. */
  get all(): PullInstance[] {
    return this.listed().map((each) => ({ ...each, leader: this.#leaders.get(each.name) }));
  }

  /** Only these are written for. One that cannot be reached from here may have a service of its own. */
  get ledNames(): string[] {
    return [...this.#leaders.keys()].sort();
  }

  get leaders(): Leader[] {
    return [...this.#leaders.values()];
  }

  get boards(): PullBoard[] {
    const names = new Set(this.listed().map(({ name }) => name));
    for (const name of this.#boards.keys()) if (!names.has(name)) this.#boards.delete(name);
    return [...names].map((name) => this.boardOf(name));
  }

  boardOf(name: string): PullBoard {
    const board = this.#boards.get(name) ?? new PullBoard();
    this.#boards.set(name, board);
    return board;
  }

  /** Gives the function that ends it. */
  lead(name: string, leader: Leader): () => void {
    this.#leaders.set(name, leader);
    return () => {
      if (this.#leaders.get(name) === leader) this.#leaders.delete(name);
    };
  }

  /** Pull requests are every instance's work, so they claim each one's gate and give way at each. */
  readonly priorityGate: Pick<PriorityGate, 'claim' | 'giveWay'> = {
    claim: () => {
      const releases = this.leaders.map(({ priorityGate }) => priorityGate.claim());
      return () => releases.forEach((release) => release());
    },
    giveWay: async () => {
      await Promise.all(this.leaders.map(({ priorityGate }) => priorityGate.giveWay()));
    },
  };
}
