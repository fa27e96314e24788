export { type Command, type CommandName, parseCommands } from './commands.ts';
export { type Dependency, parseDependsOn } from './depends-on.ts';
export { evaluateReview } from './evaluate.ts';
export { HELP } from './help.ts';
export { type Owners, type Ownership, readOwners } from './owners.ts';
export type { Action, Approval, Hold, Missing, Refusal, Review, ReviewComment, ReviewInput } from './review.ts';
