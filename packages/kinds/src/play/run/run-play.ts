import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Ansible, PackedContent } from '@tenantry/ansible';
import { amendRecord, type PlayInput, readSuspensions, type UnitRecord } from '@tenantry/apply';
import { type Cluster, openAccess } from '@tenantry/kube';
import {
  messageOf,
  type PlaySpec,
  redact,
  type RunSummary,
  stringifyJson,
  suspensionAmong,
  withAnySignal,
} from '@tenantry/model';
import { asInventoryFile, readHostInventory } from '../hosts/inventory.ts';
import { type Claim, CLAIM_MS, claimEnd, ended, keepClaim, withoutDeadRun } from './claim.ts';
import { inputOf, versionOf } from './input.ts';
import { abridged, atRest, failureOf, whileRunning } from './outcome.ts';
import { OutputTail } from './output.ts';
import { type PlaySecrets, readPlaySecrets } from './secrets.ts';

const RECORDING_RETRY_MS = 2000;

/** It names Secrets, and holds none of their values. */
export interface PlayTask {
  instance: string;
  unit: string;
  revision: string;
  /** The unit's. */
  digest: string;
  spec: PlaySpec;
  content: PackedContent;
  because: string;
  attempt: number;
  /** What the record must hold for the run to start. A run by hand has none. */
  ticket?: string;
}

export interface PlayTools {
  cluster: Cluster;
  ansible: Ansible;
  /** Kills the run, which counts as a failed attempt. */
  signal?: AbortSignal;
  /** `aside`: the record is of another version. */
  onStart?: (run: { aside: boolean }) => void;
  onLine?: (line: string) => void;
}

/** Claims the run in the record, runs it and records the result. Undefined if the run was not this caller's to make. */
export async function runPlay(task: PlayTask, tools: PlayTools): Promise<RunSummary | undefined> {
  const { cluster, ansible, signal } = tools;
  // What fails before the claim uses up no attempt.
  await ansible.version(task.content.release);
  const secrets = await readPlaySecrets(cluster, task.spec);
  signal?.throwIfAborted();

  const claim = { instance: task.instance, unit: task.unit, holder: randomUUID() };
  const input = inputOf(task, secrets.versions);
  // The job may have waited in its queue since before the suspension.
  const isSuspended = suspensionAmong(await readSuspensions(cluster.client, task.instance), task.unit) !== undefined;
  const claimed = await amendRecord(cluster.client, claim, (record) =>
    isSuspended ? withoutTicket(record, task) : claimOf(record, task, input, claim.holder, cluster.client.now()),
  );
  const running = claimed.play?.running;
  if (running?.holder !== claim.holder) return undefined;

  const kept = keepClaim(cluster, claim);
  try {
    tools.onStart?.({ aside: running.aside === true });
    const output = new OutputTail();
    const onLine = (line: string): void => {
      output.add(line);
      tools.onLine?.(line);
    };
    const summary = await withAnySignal([kept.lost, signal], (stop) =>
      execute(task, secrets, { ...tools, signal: stop, onLine }),
    ).catch((error: unknown) =>
      failureOf(signal?.aborted ? 'it was interrupted' : redact(messageOf(error), secrets.values)),
    );
    await recordResult(cluster, claim, (record) =>
      endOf(record, claimed.digest, task, abridged(summary), output.lines, cluster.client.now()),
    );
    return summary;
  } finally {
    kept.release();
  }
}

function withoutTicket({ play }: UnitRecord, { ticket }: PlayTask): Partial<UnitRecord> | undefined {
  return play?.queued && play.queued.ticket === ticket ? { play: { ...play, queued: undefined } } : undefined;
}

function claimOf(
  record: UnitRecord,
  task: PlayTask,
  input: PlayInput,
  holder: string,
  now: number,
): Partial<UnitRecord> | undefined {
  const { ticket, because, attempt, digest, revision } = task;
  const play = withoutDeadRun(record.play, now);
  if (play.running || (ticket !== undefined && (record.removed || play.queued?.ticket !== ticket))) return undefined;

  const version = versionOf(task);
  const running = {
    holder,
    input,
    because,
    attempt,
    startedAt: new Date(now).toISOString(),
    aliveUntil: claimEnd(now),
  };
  if (!record.resourceVersion)
    return { ...whileRunning(task), digest, sourceDigest: digest, revision, play: { version, running } };
  if (play.version !== version) return { play: { ...play, queued: undefined, running: { ...running, aside: true } } };
  return {
    ...(!isHeld(record) && whileRunning(task)),
    play: { ...play, queued: undefined, requested: undefined, running },
  };
}

/** If a newer commit has changed the unit meanwhile, its state is left to the next pass. */
function endOf(
  record: UnitRecord,
  digestAtStart: string,
  task: PlayTask,
  summary: RunSummary,
  output: string[],
  now: number,
): Partial<UnitRecord> {
  const play = ended(record.play ?? {}, summary, now, output);
  const isOwedARun = record.play?.running?.aside && record.outcome.state === 'Progressing';
  if (!play.last || isOwedARun || isHeld(record) || record.digest !== digestAtStart) return { play };
  return { play, ...atRest(task.unit, play.last, task.spec, play.aside) };
}

function isHeld({ outcome, removed }: UnitRecord): boolean {
  return outcome.state === 'Blocked' || outcome.suspended === true || removed === true;
}

async function execute({ spec, content }: PlayTask, secrets: PlaySecrets, tools: PlayTools): Promise<RunSummary> {
  const { cluster, ansible, signal, onLine } = tools;
  const access = await openAccess(cluster, { serviceAccount: spec.serviceAccount });
  try {
    const request = {
      content,
      vars: spec.vars,
      unsafeVars: secrets.vars,
      inventory: await inventoryOf(spec, secrets, cluster),
      sshKey: secrets.sshKey,
      knownHosts: spec.knownHosts,
      vaultPassword: secrets.vaultPassword,
      kubeconfig: access.kubeconfig,
      secrets: [...secrets.values, ...access.secrets],
      timeoutMs: spec.timeoutMs,
    };
    const { succeeded, counts, failures, error } = await ansible.run(request, { signal, onLine });
    return { succeeded, counts, failures, error };
  } finally {
    await access.close();
  }
}

async function inventoryOf(
  { inventory }: PlaySpec,
  secrets: PlaySecrets,
  cluster: Cluster,
): Promise<{ text: string } | { path: string } | undefined> {
  if (inventory && 'secret' in inventory) return { text: secrets.inventory ?? '' };
  if (!inventory || !('namespaces' in inventory)) return inventory;
  return { text: stringifyJson(asInventoryFile(await readHostInventory(cluster, inventory.namespaces))) };
}

/** A result that is lost would run the play again, so this outlasts an outage for as long as the claim does. */
async function recordResult(
  { client }: Cluster,
  claim: Claim,
  end: (record: UnitRecord) => Partial<UnitRecord>,
): Promise<void> {
  for (const deadline = Date.now() + CLAIM_MS; ;) {
    try {
      await amendRecord(client, claim, (record) =>
        record.play?.running?.holder === claim.holder ? end(record) : undefined,
      );
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(RECORDING_RETRY_MS);
    }
  }
}
