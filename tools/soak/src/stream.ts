import { EDITS } from './edits.ts';
import type { History } from './history.ts';
import type { Random } from './random.ts';
import type { TeamRepository } from './team.ts';

const COMMITS_IN_A_ROUND = 2;
const REVERT = 'Revert';

/** People's work. Every kind of commit has its turn before any comes again. */
export class Stream {
  #subjects: string[] = [];

  constructor(
    private readonly history: History,
    private readonly team: TeamRepository,
    private readonly random: Random,
  ) {}

  /** Commits to both repositories, merges the last round's pull request, and opens another. */
  async playRound(): Promise<void> {
    const { history, random } = this;
    for (let count = 0; count < COMMITS_IN_A_ROUND; count++) {
      if (this.#subjects.length === 0) this.#subjects = random.shuffled([...Object.keys(EDITS), REVERT]);
      const subject = this.#subjects.pop() ?? REVERT;
      const edit = EDITS[subject];
      const ofPlatform = edit ? history.commit(subject, (platform) => edit(platform, random)) : history.revert();
      await Promise.all([ofPlatform, this.team.commit()]);
    }
    await history.mergeOpenPulls();
    await history.propose();
  }
}
