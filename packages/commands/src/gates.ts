import { runningPlayGate } from '@tenantry/kinds';
import {
  dependencyGate,
  invalidInputGate,
  massRemovalGate,
  pendingInputGate,
  suspensionGate,
  type SyncGate,
  uncertainRemovalGate,
  unknownOverrideGate,
} from '@tenantry/pipeline';
import { rolloutGate } from '@tenantry/rollouts';

/** Every rule for whether a unit may go. When several hold a unit, its status tells of the first. */
export const GATES: readonly SyncGate[] = [
  // Before the suspension, or suspending one unit would let the rest of a mass removal through.
  massRemovalGate,
  runningPlayGate,
  uncertainRemovalGate,
  suspensionGate,
  invalidInputGate,
  unknownOverrideGate,
  rolloutGate,
  // Before pending inputs, which may be the work of a unit that it depends on.
  dependencyGate,
  pendingInputGate,
];
