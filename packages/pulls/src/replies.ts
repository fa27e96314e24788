import { markdownTable, markdownText } from '@tenantry/report';
import { type Action, HELP, type Review } from '@tenantry/review';
import type { Conversation } from './conversation.ts';
import { instanceList, nameList } from './footer.ts';
import type { Confirmed } from './notes.ts';

const MOST_NAMES_SHOWN = 20;

/** Answers what needs no work: refusals and /help. */
export async function answerAtOnce(
  conversation: Conversation,
  { refusals, actions }: Pick<Review, 'refusals' | 'actions'>,
): Promise<void> {
  for (const refusal of conversation.unanswered(refusals)) {
    const { command, author, reason } = refusal;
    await conversation.reply(
      refusal,
      `\`/${command}\` from ${markdownText(author)} is refused: ${markdownText(reason)}.`,
    );
  }
  for (const action of conversation.unanswered(actions)) {
    if (action.command !== 'help') continue;
    const rows = HELP.map(({ command, who, effect }) => [`\`${command.replaceAll('|', '\\|')}\``, who, effect]);
    await conversation.reply(action, markdownTable(['Command', 'Who', 'Effect'], rows));
  }
}

export function confirmPrune(conversation: Conversation, action: Action, confirmed: Confirmed): Promise<void> {
  const places = Array.from(
    confirmed,
    ([instance, units]) => `${nameList(units, MOST_NAMES_SHOWN)} of \`${instance}\``,
  );
  const text =
    places.length > 0
      ? `${markdownText(action.author)} confirmed the deletions in ${places.join(', in ')}, and no others.`
      : `Nothing is confirmed: no deletion that this change makes in ${instanceList(conversation.instances)} waits for it.`;
  return conversation.reply(action, text, { confirmed: [...confirmed] });
}
