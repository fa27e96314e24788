import { EDITS } from './edits.ts';
import type { History } from './history.ts';
import type { Random } from './random.ts';

const COMMITS_IN_A_ROUND = 2;
const REVERT = 'Revert';

/** People's work. Every kind of commit has its turn before any comes again. */
export class Stream {
  #subjects: string[] = [];

  constructor(
    private readonly history: History,
    private readonly random: Random,
  ) {}

  /** Commits, merges the last round's pull request, and opens another. */
  async playRound(): Promise<void> {
    const { history, random } = this;
    for (let count = 0; count < COMMITS_IN_A_ROUND; count++) {
      if (this.#subjects.length === 0) this.#subjects = random.shuffled([...Object.keys(EDITS), REVERT]);
      const subject = this.#subjects.pop() ?? REVERT;
      const edit = EDITS[subject];
      await (edit ? history.commit(subject, (platform) => edit(platform, random)) : history.revert());
    }
    await history.mergeOpenPulls();
    await history.propose();
  }
}
