import { type Json, stringifyJson } from '@tenantry/model';
import { mapTexts } from '../map-texts.ts';

const MARK = /withheld((?:[\da-f]{2})+)x/g;

/** Stands for a reference whose value is secret, or known only to the cluster. It is valid wherever a name is. */
export function withheld(reference: string): string {
  return `withheld${Buffer.from(reference).toString('hex')}x`;
}

/** The names of the vars that are withheld in a value. */
export function withheldIn(value: Json | undefined): string[] {
  const names = Array.from(
    stringifyJson(value ?? null).matchAll(MARK),
    ([, hex = '']) => /\w+/.exec(referenceOf(hex))?.[0] ?? '',
  );
  return [...new Set(names)].sort();
}

/** What gives this value in a Release with `substitute: true`: its text as it is, and a reference for what is withheld. */
export function escaped<Value extends Json | undefined>(value: Value): Value {
  return restored(mapTexts(value, (text) => text.replaceAll('${', () => '$${')));
}

/** With the references as the user wrote them. */
export function restored<Value extends Json | undefined>(value: Value): Value {
  return mapTexts(value, (text) => text.replace(MARK, (_, hex: string) => referenceOf(hex)));
}

function referenceOf(hex: string): string {
  return Buffer.from(hex, 'hex').toString();
}
