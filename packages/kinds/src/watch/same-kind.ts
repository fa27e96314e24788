import type { Draft } from '@tenantry/catalog';
import { describeLocation, type Diagnostic, errorAt, warningAt, type WatchSpec, type WatchUnit } from '@tenantry/model';

/** Adds what is wrong with two operators of one kind to the later of them. */
export function checkSameKind(drafts: readonly Draft<WatchUnit>[]): Draft<WatchUnit>[] {
  return drafts.map((draft, index) => {
    const { source, definition } = draft.body;
    const [errors, warnings]: [Diagnostic[], Diagnostic[]] = [[...draft.errors], [...(draft.warnings ?? [])]];
    for (const { id, body } of drafts.slice(0, index)) {
      const [own, other] = [definition?.spec, body.definition?.spec];
      if (!own || !other || id === draft.id || !overlap(own, other)) continue;
      const both = `${id}, at ${describeLocation(body.source)},`;
      // A finalizer runs whatever the selector says.
      if (own.finalizer && own.finalizer.name === other.finalizer?.name) {
        const message = `${both} has the same finalizer, so only one of the two would clean up; rename one finalizer, or give the entries different namespaces`;
        errors.push(errorAt(source, 'shared-finalizer', message));
      }
      const isDivided = own.selector !== '' && other.selector !== '' && own.selector !== other.selector;
      if (own.manageStatus && other.manageStatus && !isDivided) {
        const message = `${both} writes the same conditions on the same objects; set manageStatus: false on one`;
        warnings.push(warningAt(source, 'shared-status', message));
      }
    }
    return { ...draft, errors, warnings };
  });
}

function overlap(one: WatchSpec, other: WatchSpec): boolean {
  if (one.group !== other.group || one.kind !== other.kind) return false;
  return one.namespaces?.some((namespace) => other.namespaces?.includes(namespace) ?? true) ?? true;
}
