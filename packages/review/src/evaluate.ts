import { commandsIn } from './commands.ts';
import { loginOf } from './owners-file.ts';
import type { Refusal, Review, ReviewInput } from './review.ts';
import { Tally } from './tally.ts';

/** Only a user's first refusals get an answer, so that nobody can make us flood a pull request. */
const MAX_REFUSALS = { writer: 20, stranger: 3 };

/** Replays every comment, so that nothing needs storing. Rejects when someone's access cannot be looked up. */
export async function evaluateReview(input: ReviewInput): Promise<Review> {
  const access = new Map<string, boolean>();
  const canWrite = async (user: string): Promise<boolean> => {
    const allowed = access.get(loginOf(user)) ?? (await input.canWrite(user));
    access.set(loginOf(user), allowed);
    return allowed;
  };
  const tally = new Tally(input);
  const refusals: Refusal[] = [];
  for (const comment of input.comments) {
    const { id, author, review } = comment;
    if (review && review.verdict !== 'commented' && (await canWrite(author))) tally.countReview(comment);
    for (const command of commandsIn(comment)) {
      const isWriter = await canWrite(author);
      const reason = tally.count(command, comment, isWriter);
      if (reason === undefined) continue;
      const earlier = refusals.filter((refusal) => loginOf(refusal.author) === loginOf(author));
      if (earlier.length >= MAX_REFUSALS[isWriter ? 'writer' : 'stranger']) continue;
      if (earlier.some((refusal) => refusal.commentId === id && refusal.command === command.name)) continue;
      refusals.push({ commentId: id, author, command: command.name, reason });
    }
  }
  return tally.review(!input.pull.fromFork && (await canWrite(input.pull.author)), refusals);
}
