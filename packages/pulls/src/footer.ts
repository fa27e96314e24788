import { clip, listFirst } from '@tenantry/model';
import { markdownText } from '@tenantry/report';
import type { Missing } from '@tenantry/review';

const MOST_NEEDS_SHOWN = 10;
const MOST_APPROVERS_SHOWN = 5;
const MOST_INSTANCES_SHOWN = 10;
const LONGEST_QUOTE = 200;

/** Someone else's words, cut short and made harmless. */
export function quoted(text: string): string {
  return markdownText(clip(text, LONGEST_QUOTE + 1));
}

export function nameList(names: readonly string[], most: number): string {
  return listFirst(names.map(markdownText), most);
}

/** A few by name, and more by number. */
export function instanceList(names: readonly string[]): string {
  return names.length > MOST_INSTANCES_SHOWN
    ? `${names.length} instances`
    : names.map((name) => `\`${name}\``).join(', ');
}

/** An item of the footer's list. */
export function describeMissing(missing: Missing): string {
  switch (missing.type) {
    case 'ok-to-test':
      return '`/ok-to-test` from someone with write access';
    case 'lgtm':
      return '`/lgtm` from a reviewer';
    case 'hold':
      return `\`/hold cancel\`, as ${markdownText(missing.author)} holds it${missing.reason ? ` (${quoted(missing.reason)})` : ''}`;
    case 'changes':
      return `an approving review from ${markdownText(missing.author)}, who requested changes`;
    case 'approval': {
      const { directory, anyWriter, approvers, error } = missing;
      const place = directory === '.' ? '' : ` for ${quoted(directory)}`;
      const who = anyWriter
        ? 'someone with write access'
        : nameList(approvers, MOST_APPROVERS_SHOWN) || 'an approver, but OWNERS names none';
      return `\`/approve\`${place} from ${who}${error ? ` (${quoted(`${error.file}: ${error.message}`)})` : ''}`;
    }
  }
}

/** One line. */
export function footerOf(needs: readonly string[], autoMerge: boolean): string {
  if (needs.length === 0) return autoMerge ? '**Approved.** Tenantry merges it.' : '**Approved.**';
  const shown = needs.slice(0, MOST_NEEDS_SHOWN);
  if (needs.length > shown.length) shown.push(`and ${needs.length - shown.length} more`);
  const list = shown.join('; ');
  const summary = autoMerge
    ? `**Still needed to merge:** ${list}.`
    : `**Not yet given:** ${list}. Auto-merge is off, so merging is up to you.`;
  return `${summary} \`/help\` lists the commands.`;
}

const FOOTER = /\s*\*\*(?:Approved\.|Still needed to merge:|Not yet given:)\*\*[^\n]*\s*$/;
const ENDINGS = {
  merged: '**Merged.** This was its preview.',
  closed: '**Closed without merging.** Nothing of this preview is applied.',
};

/** A preview's text once its pull request has ended, when nothing is needed any more. */
export function asEnded(text: string, state: keyof typeof ENDINGS): string {
  const ending = `${ENDINGS[state]}\n\n`;
  return text.startsWith(ending) ? text : ending + text.replace(FOOTER, '');
}
