import { manifestsKind, playKind, releaseKind, sourceKind, tenantKind, watchKind } from '@tenantry/kinds';
import type { UnitKind } from '@tenantry/pipeline';

/** Every kind of definition, in the order in which messages list them. */
export const KINDS: readonly UnitKind[] = [tenantKind, manifestsKind, releaseKind, playKind, watchKind, sourceKind];
