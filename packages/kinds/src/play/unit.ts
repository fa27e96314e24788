import type { AnsibleContent, PlaySpec, Unit, ValueLayer } from '@tenantry/model';

/** With errors, it may have no `definition`. */
export interface PlayUnit extends Unit {
  type: 'play';
  /** Where a field of the Play is written. */
  locate: ValueLayer['locate'];
  vars: ValueLayer;
  definition?: { spec: PlaySpec; content: AnsibleContent };
}

export function isPlay(unit: Unit | undefined): unit is PlayUnit {
  return unit?.type === 'play';
}
