import {
  type Change,
  counterpartOf,
  type Diagnostic,
  isJsonObject,
  type Json,
  type JsonObject,
  redactor,
  valueAt,
} from '@tenantry/model';
import type { UnitForecast } from './preview/forecast.ts';
import type { SurveyedUnit } from './survey/surveyed-unit.ts';

type Hide = (text: string) => string;

export function redactDiagnostics(diagnostics: readonly Diagnostic[], secrets: readonly string[]): Diagnostic[] {
  const hide = redactor(secrets);
  return diagnostics.map((diagnostic) => ({ ...diagnostic, message: hide(diagnostic.message) }));
}

export function hideSecrets(surveyed: SurveyedUnit): void {
  const { diagnostics, obstacle, secrets } = surveyed;
  if (diagnostics.length === 0 && !obstacle) return;
  surveyed.diagnostics = redactDiagnostics(diagnostics, secrets);
  if (obstacle) surveyed.obstacle = { ...obstacle, message: redactor(secrets)(obstacle.message) };
}

export function redactForecast(forecast: UnitForecast, secrets: readonly string[]): UnitForecast {
  if (secrets.length === 0) return forecast;
  const hide = redactor(secrets);
  const { result, diagnostics } = forecast;
  const changes = result.changes.map((change) => redactChange(change, hide));
  return {
    ...forecast,
    result: { ...result, message: hide(result.message), changes },
    diagnostics: redactDiagnostics(diagnostics, secrets),
  };
}

function redactChange(change: Change, hide: Hide): Change {
  const { before, after } = change;
  return {
    ...change,
    ...(before && { before: redactSide(before, after, hide, true) as JsonObject }),
    ...(after && { after: redactSide(after, before, hide, false) as JsonObject }),
  };
}

function redactSide(value: Json | undefined, other: Json | undefined, hide: Hide, isOld: boolean): Json | undefined {
  if (Array.isArray(value)) {
    return value.map((item, index) => redactSide(item, counterpartOf(item, index, other), hide, isOld) ?? null);
  }
  if (isJsonObject(value)) {
    const entries = Object.entries(value);
    const isWhole = value.apiVersion !== undefined;
    const shown = new Map<string, Json | undefined>();
    for (const [key, child] of entries) {
      let name = isWhole ? key : hide(key);
      // Keys that are masked alike must not swallow each other's values.
      while (name !== key && (shown.has(name) || Object.hasOwn(value, name))) name += '*';
      shown.set(name, redactSide(child, valueAt(other, key), hide, isOld));
    }
    return Object.fromEntries(shown);
  }
  const [text, otherText] = [textOf(value), textOf(other)];
  if (text === undefined) return value;
  const hidden = hide(text);
  // The secret that a new one replaces is not among those that we know.
  if (isOld && otherText !== undefined && otherText !== text && hide(otherText) !== otherText) {
    if (marksIn(hidden) < marksIn(hide(otherText)) || hidden === hide(otherText)) return '(old value)';
  }
  return hidden === text ? value : hidden;
}

function textOf(value: Json | undefined): string | undefined {
  return value === undefined || typeof value === 'object' || typeof value === 'boolean' ? undefined : String(value);
}

function marksIn(text: string): number {
  return text.split('***').length;
}
