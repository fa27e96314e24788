import { userInfo } from 'node:os';
import { addSuspensions, liftSuspensions, listRecords, readSuspensions } from '@tenantry/apply';
import { type Cluster, whoAmI } from '@tenantry/kube';
import { describeSuspension, type Suspension, suspensionAmong, timestampOf, UsageError } from '@tenantry/model';
import { selectionOf } from '@tenantry/pipeline';

const LONGEST_REASON = 300;

/** Unit ids, or every unit. */
export type Chosen = readonly string[] | 'all';

export interface Resumption {
  lifted: Suspension[];
  /** The units that were meant and are suspended even so: by the annotation, or along with all others. */
  held: { id: string; inGit: boolean; mark: Suspension | undefined }[];
}

/** It takes no sync number and writes no unit's record, so a sync under way is neither disturbed nor able to undo it. */
export async function suspendUnits(
  { client }: Cluster,
  instance: string,
  chosen: Chosen,
  text = '',
): Promise<Suspension[]> {
  const reason = text.trim().replace(/\s+/g, ' ') || undefined;
  if (reason && reason.length > LONGEST_REASON)
    throw new UsageError(`the reason has ${reason.length} characters; keep it to ${LONGEST_REASON}`);
  if (chosen !== 'all') selectionOf(chosen, undefined, await listRecords(client, instance));

  const by = (await whoAmI(client)) ?? userInfo().username;
  const mark = { by, at: timestampOf(client.now()), reason };
  const marks = chosen === 'all' ? [mark] : [...new Set(chosen)].map((unit) => ({ unit, ...mark }));
  await addSuspensions(client, instance, marks);
  return marks;
}

export async function resumeUnits({ client }: Cluster, instance: string, chosen: Chosen): Promise<Resumption> {
  const [records, marks] = await Promise.all([listRecords(client, instance), readSuspensions(client, instance)]);
  const known = [...records, ...marks.flatMap(({ unit }) => (unit === undefined ? [] : { id: unit }))];
  const isChosen = selectionOf(chosen === 'all' ? undefined : chosen, undefined, known);
  const { lifted, left } = await liftSuspensions(client, instance, ({ unit }) =>
    unit === undefined ? chosen === 'all' : isChosen(unit),
  );
  const held = records
    .filter(({ id }) => isChosen(id))
    .map(({ id, outcome, removed, teamDirectory }) => ({
      id,
      inGit: outcome.suspendedInGit === true && !removed,
      mark: suspensionAmong(left, id, teamDirectory),
    }))
    .filter(({ inGit, mark }) => inGit || mark);
  return { lifted, held };
}

/** For what is started by hand. */
export async function refuseIfSuspended({ client }: Cluster, instance: string, id: string): Promise<void> {
  const mark = suspensionAmong(await readSuspensions(client, instance), id);
  if (mark) throw new UsageError(`${id} does not run until "tenantry resume"; ${describeSuspension(mark)}`);
}
