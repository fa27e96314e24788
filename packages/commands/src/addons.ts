import type { Addons } from '@tenantry/apply';
import { convertHint, handoverOwnership, handoverStep } from '@tenantry/handover';
import { operatorHealthRules } from '@tenantry/health';
import { createNamespaceStep, helmOwnership, helmStep, takeoverOwnership, takeoverStep } from '@tenantry/helm';
import { hooksStep } from '@tenantry/hooks';
import { olm, olmStep, subscriptionRule } from '@tenantry/olm';
import { openShiftRules } from '@tenantry/openshift';
import { restartRule, restartStep } from '@tenantry/restart';

export const ADDONS: Addons = {
  // A takeover comes before a release's first write. Hooks come last, as they follow only what nothing halts.
  steps: [createNamespaceStep, restartStep, olmStep, takeoverStep, handoverStep, helmStep, hooksStep],
  objects: [subscriptionRule, ...openShiftRules, ...operatorHealthRules, restartRule, convertHint],
  ownership: [helmOwnership, takeoverOwnership, handoverOwnership],
  operators: olm,
};
