export { type CommandName, parseCommands } from './commands.ts';
export { parseDependsOn } from './depends-on.ts';
export { evaluateReview } from './evaluate.ts';
export { HELP } from './help.ts';
export { type Owners, readOwners } from './owners.ts';
export type { Action, Missing, Refusal, Review } from './review.ts';
