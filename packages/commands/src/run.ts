import { packContent } from '@tenantry/ansible';
import { amendRecord, installRecordKinds, listRecords, readSuspensions, requestOfRun } from '@tenantry/apply';
import {
  checkContent,
  describeRun,
  diagnosticsFrom,
  isPlay,
  MissingInputError,
  type PlayTools,
  runPlay,
} from '@tenantry/kinds';
import type { Cluster } from '@tenantry/kube';
import {
  describeSuspension,
  type Diagnostic,
  isError,
  type RunSummary,
  suspensionAmong,
  UsageError,
} from '@tenantry/model';
import { instanceOf, selectionOf, type Snapshot, treeOf } from '@tenantry/pipeline';
import { refuseIfSuspended } from './suspend.ts';

export interface HandRun {
  /** Absent if it did not start. */
  summary?: RunSummary;
  message: string;
  diagnostics: Diagnostic[];
}

/**
 * Checks a play and runs it now, whatever it waits for, unless `tenantry suspend` holds it. It takes no sync number, so
 * a service is not disturbed.
 */
export async function runPlayByHand(snapshot: Snapshot, id: string, tools: PlayTools): Promise<HandRun> {
  const { catalog } = snapshot;
  const refused = (diagnostics: readonly Diagnostic[]): HandRun => {
    return { message: 'not run, because of the errors above', diagnostics: [...diagnostics] };
  };
  const instance = instanceOf(catalog);
  if (!instance) return refused(catalog.diagnostics);
  selectionOf([id], catalog);
  const unit = catalog.units.get(id);
  if (!isPlay(unit)) throw notAPlay(id);
  if (!unit.definition || unit.errors.length > 0) return refused(unit.errors);
  await refuseIfSuspended(tools.cluster, instance.name, id);

  const content = await packContent(treeOf(snapshot, unit), unit.definition.content);
  const problems = await checkContent(tools.ansible, { unit: id, content, lint: instance.plays.lint });
  const diagnostics = diagnosticsFrom(unit, problems);
  if (diagnostics.some(isError)) return refused(diagnostics);

  await installRecordKinds(tools.cluster);
  const { spec } = unit.definition;
  const task = { instance: instance.name, unit: id, revision: catalog.revision, digest: unit.digest, spec, content };
  try {
    const summary = await runPlay({ ...task, because: 'someone runs it by hand', attempt: 1 }, tools);
    const message = summary ? describeRun(summary) : 'not run, as it is running already; see "tenantry status"';
    return { summary, message, diagnostics };
  } catch (error) {
    if (!(error instanceof MissingInputError)) throw error;
    return { message: `not run: ${error.message}`, diagnostics };
  }
}

/** Has whoever syncs the instance next run the play again. Gives what would hold that up. */
export async function requestRun({ client }: Cluster, instance: string, id: string): Promise<string | undefined> {
  selectionOf([id], undefined, await listRecords(client, instance));
  const { play, outcome, removed } = await amendRecord(client, { instance, unit: id }, requestOfRun);
  if (removed) throw new UsageError(`${id} is no longer in the repository`);
  if (!play) throw notAPlay(id);
  const suspended = describeSuspension(
    suspensionAmong(await readSuspensions(client, instance), id),
    outcome.suspendedInGit,
  );
  if (suspended) return `it is ${suspended}`;
  return outcome.state === 'Blocked' ? `it is Blocked: ${outcome.message}` : undefined;
}

function notAPlay(id: string): UsageError {
  return new UsageError(`${id} is an OpenStackAnsibleEE, which runs as a Job; change its definition to run it again`);
}
