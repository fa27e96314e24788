import { memoized, type Rollout } from '@tenantry/model';
import { previewStatusOf } from '@tenantry/report';
import { UNAFFECTED } from './auto-merge.ts';
import type { PullEntry } from './pull-board.ts';

/** A rollout's own message quotes the unit that it waits for. */
const MESSAGES: Record<Rollout['state'], string> = {
  Waiting: 'it waits before it goes on',
  Progressing: 'a wave is being applied, or is not healthy yet',
  Soaking: 'a wave is healthy, and soaks',
  Halted: 'it has halted, as a wave is not healthy',
};

const PREVIEWS = {
  pending: 'Previewing',
  untrusted: 'Waiting for /ok-to-test',
  success: UNAFFECTED,
  failure: 'The preview has failed',
};
const RESULTS = { pending: 'Applying', success: 'Applied', failure: 'Not all is applied' };

/** The rollout as those may see it who own only some units. Undefined if it reaches none of them. */
export function rolloutAmong(rollout: Rollout, isOwn: (id: string) => boolean): Rollout | undefined {
  const waves = rollout.waves.map((ids) => ids.filter(isOwn));
  return waves.some((ids) => ids.length > 0) ? { ...rollout, waves, message: MESSAGES[rollout.state] } : undefined;
}

/** Of the platform's repository, without what its statuses and plan quote of other units, or of the service's problems. */
export const pullForTeams = memoized((entry: PullEntry): PullEntry => {
  const { summary, made } = entry;
  if (summary.repository !== undefined) return entry;
  const { status, result } = summary;
  const isOfPreview = made !== undefined && summary.summary === previewStatusOf(made.preview).summary;
  const rollout = made?.preview.rollout && { ...made.preview.rollout, checks: [] };
  return {
    ...entry,
    summary: {
      ...summary,
      summary: isOfPreview ? summary.summary : PREVIEWS[status],
      result: result && { ...result, summary: RESULTS[result.status] },
    },
    made: made && { ...made, preview: { ...made.preview, rollout } },
  };
});
