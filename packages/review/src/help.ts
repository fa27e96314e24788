const WRITERS = 'Anyone with write access';

export const HELP: readonly { command: string; who: string; effect: string }[] = [
  {
    command: '/lgtm [cancel]',
    who: `${WRITERS}, except the author`,
    effect: 'Marks the change as reviewed, until the next push. An approving review gives this and `/approve`.',
  },
  {
    command: '/approve',
    who: 'An approver in OWNERS',
    effect: 'Approves the paths that you own. It lapses for those that a push changes.',
  },
  // GitLab takes "/approve cancel" for its own /approve.
  { command: '/unapprove', who: WRITERS, effect: 'Withdraws your approval.' },
  { command: '/hold [reason | cancel]', who: `${WRITERS}, and the author`, effect: 'Keeps Tenantry from merging.' },
  {
    command: '/ok-to-test [cancel]',
    who: WRITERS,
    effect: "Allows the preview of a fork or an outsider's change, until the next push.",
  },
  {
    command: '/confirm-prune [cancel]',
    who: 'An approver in OWNERS',
    effect: 'Confirms the deletions that need it, until the next push.',
  },
  { command: '/retest', who: WRITERS, effect: 'Runs the preview again. So does a line "recheck".' },
  { command: '/revert', who: WRITERS, effect: 'Opens a pull request that undoes this merged one.' },
  {
    command: '/promote [instance]',
    who: 'An approver in OWNERS',
    effect: "Releases the next wave of this merged one's rollout.",
  },
  { command: '/help', who: WRITERS, effect: 'Lists the commands.' },
];
