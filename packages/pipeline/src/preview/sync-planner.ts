import { leftToNamespace, type PlanTask, type UnitPreview } from '@tenantry/apply';
import { count, type Diagnostic, kindOfId, type UnitResult, withoutContent } from '@tenantry/model';
import { forEachLimited } from '../concurrency.ts';
import { desiredOf } from '../desired/needs.ts';
import type { PruneCandidate } from '../desired/prune-candidate.ts';
import { pruneCandidatesOf } from '../desired/removals.ts';
import { withApproval } from '../desired/takeovers.ts';
import { type UpcomingFor, upcomingOf } from '../desired/upcoming.ts';
import { type Decide, type Gate, type GateContext, type Hold, prepareGates } from '../gates/gate.ts';
import { track, type Watchful } from '../progress.ts';
import { redactPlanned } from '../redaction.ts';
import { atFieldLines } from '../source/field-locator.ts';
import { treeOf } from '../source/snapshot.ts';
import { removalsLeftToMerge } from './unread-sources.ts';

/** Enough to keep the workers busy while batches of plans travel. */
const UNITS_AT_ONCE = 24;
const LEFT_TO_MERGE = "what leaves it is deleted, unless a team's repository that is read after the merge defines it";

export type Planner = (task: PlanTask) => Promise<UnitPreview>;

export interface PlannedUnit {
  result: UnitResult;
  diagnostics: Diagnostic[];
  drifted: boolean;
  /** It is Blocked only for want of a confirmation. */
  unconfirmed: boolean;
  /** The effect of the hold that a sync would meet. */
  heldBy?: Hold['effect'];
}

/** What a sync of the desired state would do to each unit. */
export class SyncPlanner {
  private constructor(
    private readonly context: GateContext,
    readonly candidates: ReadonlyMap<string, PruneCandidate>,
    private readonly decide: Decide,
    private readonly upcomingFor: UpcomingFor,
    private readonly leftToMerge: ReadonlySet<string>,
  ) {}

  static async of(gates: readonly Gate[], state: Omit<GateContext, 'candidates' | 'recordOf'>): Promise<SyncPlanner> {
    const candidates = pruneCandidatesOf(state.desiredState, state.instance, state.records);
    const records = new Map(state.records.map((record) => [record.id, record]));
    const context: GateContext = { ...state, candidates, recordOf: (id) => records.get(id) };
    const asked = gates.filter(({ skippedInPreview }) => !skippedInPreview);
    const byId = new Map(candidates.map((candidate) => [candidate.record.id, candidate]));
    const upcomingFor = upcomingOf(state.instance.name, state.desiredState, () => candidates);
    return new SyncPlanner(
      context,
      byId,
      await prepareGates(asked, context),
      upcomingFor,
      removalsLeftToMerge(context),
    );
  }

  async planned(ids: readonly string[], plan: Planner, options: Watchful): Promise<Map<string, PlannedUnit>> {
    const finished = track(options, 'planning', ids.length);
    const plannedUnits = new Map<string, PlannedUnit>();
    await forEachLimited(ids, { concurrency: UNITS_AT_ONCE, signal: options.signal }, async (id) => {
      plannedUnits.set(
        id,
        redactPlanned(await this.#planOne(id, plan), this.context.desiredState.units.get(id)?.secrets ?? []),
      );
      finished(id);
    });
    options.signal?.throwIfAborted();
    return plannedUnits;
  }

  async #planOne(id: string, plan: Planner): Promise<PlannedUnit> {
    const { desiredState, instance } = this.context;
    const resolved = desiredState.units.get(id);
    const candidate = this.candidates.get(id);
    const idle: UnitResult = { id, state: resolved ? 'Ready' : 'Retiring', message: '', changes: [] };
    const unplanned = { diagnostics: [], drifted: false, unconfirmed: false };
    const holds = this.#holdsOn(id);
    const stop = holds.find(({ effect }) => effect !== 'wait');
    if (stop) return { ...unplanned, result: { ...idle, ...shownFor(stop) }, heldBy: stop.effect };
    if (!resolved?.due && !candidate) return { ...unplanned, result: idle };

    const desired = resolved?.due
      ? { ...desiredOf(instance.name, resolved, desiredState), upcoming: this.upcomingFor(resolved) }
      : undefined;
    const preview = await withApproval(desiredState, id, (approval) =>
      plan({
        unit: id,
        record: resolved?.record ?? candidate?.record,
        desired: desired && { ...desired, approval },
        removal: candidate?.removal,
        graceMs: instance.prune.graceMs,
      }),
    );
    const { changes, unitStatus, drifted, hooks } = preview;
    const { snapshot } = desiredState;
    const tree = resolved ? treeOf(snapshot, resolved.unit) : snapshot.tree;
    const { diagnostics, reword } = await atFieldLines(tree, desired?.manifests ?? [], preview.diagnostics);
    const isConfirmed = preview.unconfirmed && (await snapshot.confirmed([id], () => candidate?.record)).length > 0;
    const [wait] = holds;
    const toConfirm = isConfirmed ? undefined : preview.unconfirmed;
    const unconfirmed = unitStatus
      ? unitStatus.unconfirmed === true
      : toConfirm !== undefined || holds.some(({ awaitsConfirmation }) => awaitsConfirmation);
    const outcome =
      (unitStatus && { state: unitStatus.state, message: reword(unitStatus.message) }) ??
      (wait && shownFor(wait)) ??
      (toConfirm
        ? { state: 'Blocked' as const, message: toConfirm }
        : candidate && (heldBack(candidate, this.leftToMerge.has(id)) ?? leftInPlace(preview)));
    const kind = kindOfId(snapshot.catalog, id);
    // What such a unit no longer has may hold secret values that it no longer names.
    const shown = changes.map((change) =>
      change.action === 'delete' && kind?.readsSecrets ? withoutContent(change) : change,
    );
    return {
      result: { ...idle, ...outcome, changes: shown, ...(hooks?.length && { hooks }) },
      diagnostics,
      drifted,
      unconfirmed,
      heldBy: wait?.effect,
    };
  }

  /** Asks what a sync would ask. Only a change can be put off, so a unit that is not due does not wait. */
  #holdsOn(id: string): Hold[] {
    const resolved = this.context.desiredState.units.get(id);
    const candidate = this.candidates.get(id);
    const subject = { id, resolved, record: this.context.recordOf(id) };
    const onChange = resolved
      ? this.decide({ ...subject, action: resolved.kind.runner?.everyPass ? 'run' : 'apply' })
      : [];
    const onRemoval = candidate || !resolved ? this.decide({ ...subject, action: 'prune', candidate }) : [];
    return [...onChange.filter(({ effect }) => effect !== 'wait' || resolved?.due), ...onRemoval];
  }
}

function shownFor({ preview, status }: Hold): Partial<UnitResult> | undefined {
  return preview ?? (status && { state: status.state, message: status.message });
}

function heldBack({ removal, doubt }: PruneCandidate, isLeftToMerge: boolean): Partial<UnitResult> | undefined {
  if (isLeftToMerge) return { state: 'Progressing', message: LEFT_TO_MERGE };
  if (doubt) return { message: `not all is deleted: ${doubt}`, ...(removal.removed && { state: 'Blocked' }) };
  if (removal.tenant) return { message: leftToNamespace(removal.team ?? '') };
  const occupied = Object.entries(removal.occupied).find(([key]) => !removal.vacating?.includes(key));
  return occupied && { message: `not all is deleted while ${occupied[1]}` };
}

/** A unit that loses nothing does not retire. */
function leftInPlace({ kept, held, changes }: UnitPreview): Partial<UnitResult> | undefined {
  if (held) return { message: `not all is deleted: ${held}` };
  if (!kept) return undefined;
  const message = `${count(kept, 'object')} left in place, unmanaged`;
  return changes.some(({ action }) => action === 'delete') ? { message } : { state: 'Ready', message };
}
