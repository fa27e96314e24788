import {
  counterpartOf,
  groupBy,
  isJsonObject,
  isSecret,
  type Json,
  keyOfObject,
  type KubeObject,
  sameJson,
  valueAt,
} from '@tenantry/model';
import type { PackedChart } from '../chart/types.ts';
import type { ChangedField, ChartOutput } from '../renderer-types.ts';
import { partsBetween } from './parts.ts';
import { CERTIFICATE, type Inputs, withStandIns } from './stand-ins.ts';

const WORD = /[a-z\d]+/gi;

/** Undefined if Helm refuses. */
type Render = (chart: PackedChart, values: Inputs['values']) => Promise<ChartOutput | undefined>;

/** A field that is random, in whole or in part. */
interface Field {
  text: string;
  /** The same field in another render with stand-ins. */
  textIn(output: ChartOutput): string | undefined;
  isData: boolean;
  /** The text around its parts. */
  frame: string[];
  parts: Part[];
}

/** A text's random words, and what stands around them. */
interface Framed {
  frame: string[];
  words: string[];
}

interface Part {
  standIn: string;
  /** What the real render has in its place. */
  drawn: string | undefined;
  isNew: boolean;
}

/**
 * The random fields that a change of values has an effect on. Renders with stand-ins for the random functions tell
 * that, as they differ only where the values do.
 */
export async function changedFieldsOf(
  chart: PackedChart,
  renders: { first: ChartOutput; second: ChartOutput },
  inputs: { earlier: Inputs; current: Inputs },
  render: Render,
): Promise<ChangedField[]> {
  async function renderWithStandIns(given: Inputs, varied?: number | 'all'): Promise<ChartOutput | undefined> {
    const copy = await withStandIns(chart, given, varied);
    return render(copy.chart, copy.values);
  }
  const current = await withStandIns(chart, inputs.current);
  const [after, before] = [await render(current.chart, current.values), await renderWithStandIns(inputs.earlier)];
  if (!after || !before) return [];
  const fields = fieldsOf(renders.first, renders.second, after);
  if (fields.every((field) => field.textIn(before) === field.textIn(after))) return [];

  const otherwise = (await renderWithStandIns(inputs.earlier, 'all')) ?? before;
  const earlier = new Map(fields.map((field) => [field, earlierOf(field, before, otherwise)]));
  const standIns = new Set([...earlier.values()].flatMap((each) => each?.words ?? []));
  for (const field of fields) {
    // A password that was given, and is now left to the chart, stays.
    const wasRandom = Boolean(earlier.get(field)?.words.length);
    for (const part of field.parts) part.isNew = !standIns.has(part.standIn) && (wasRandom || isCertificate(part));
  }
  if (fields.some((field) => field.parts.some((part) => part.isNew && bindsOthers(field, part)))) {
    const varied: ChartOutput[] = [];
    for (let call = 0; call < current.calls; call++)
      varied.push((await renderWithStandIns(inputs.current, call)) ?? after);
    renewTogether(fields, varied);
  }
  return fields.flatMap((field) => changeOf(field, earlier.get(field)) ?? []);
}

function earlierOf(field: Field, before: ChartOutput, otherwise: ChartOutput): Framed | undefined {
  const [text, fixed] = [field.textIn(before), new Set(wordsOf(field.textIn(otherwise)))];
  const isRandom = (word: string): boolean => !fixed.has(word) || field.parts.some(({ standIn }) => standIn === word);
  return text === undefined ? undefined : framed(text, isRandom);
}

/** Elsewhere a hash is a checksum, which must not have all that it covers made anew. */
function bindsOthers({ isData }: Field, part: Part): boolean {
  return isData || isCertificate(part);
}

function isCertificate({ standIn }: Part): boolean {
  return standIn.startsWith(CERTIFICATE) || decoded(standIn).startsWith(CERTIFICATE);
}

/** A new part is made of this render's random values, so whatever else is made of those must be new too. */
function renewTogether(fields: readonly Field[], varied: readonly ChartOutput[]): void {
  const all = fields.flatMap((field) => field.parts.map((part) => ({ field, part })));
  // A helper that several passwords come from does not tie them to each other.
  const alike = [...groupBy(all, ({ part }) => part.standIn).values()];
  const shared = new Set(alike.filter((same) => new Set(same.map(({ part }) => part.drawn)).size > 1).flat());
  const byCall = varied.map((output) =>
    all.filter(({ field, part }) => !wordsOf(field.textIn(output) ?? part.standIn).includes(part.standIn)),
  );
  for (let left = byCall; ;) {
    const tied = left.filter((fed) => fed.some(({ field, part }) => part.isNew && bindsOthers(field, part)));
    if (tied.length === 0) return;
    for (const each of tied.flat()) each.part.isNew ||= !shared.has(each) || isCertificate(each.part);
    left = left.filter((fed) => !tied.includes(fed));
  }
}

function changeOf({ text, frame, parts }: Field, before: Framed | undefined): ChangedField | undefined {
  if (!before) return undefined;
  const hasNew = parts.some(({ isNew }) => isNew);
  if (!hasNew && (before.words.length === 0 || sameJson(before.frame, frame))) return undefined;
  const kept = parts.map(({ standIn, isNew }) => (isNew ? -1 : before.words.indexOf(standIn)));
  return { text, before: before.frame, after: frame, kept };
}

function fieldsOf(first: ChartOutput, second: ChartOutput, withWords: ChartOutput): Field[] {
  const fields: Field[] = [];
  const [others, standIns] = [objectsOf(second), objectsOf(withWords)];
  for (const [index, object] of objectsOf(first).entries()) {
    const standIn = standIns[index];
    if (standIn?.kind !== object.kind) continue;
    const key = keyOfObject(standIn);
    const find = (output: ChartOutput): Json | undefined => objectsOf(output).find((each) => keyOfObject(each) === key);

    function visit(sides: (Json | undefined)[], locate: typeof find, top?: string): void {
      const [real, other, fixed] = sides;
      if (sameJson(real, other)) return;
      if (isJsonObject(real)) {
        for (const name of Object.keys(real))
          visit(
            sides.map((side) => valueAt(side, name)),
            (output) => valueAt(locate(output), name),
            top ?? name,
          );
      } else if (Array.isArray(fixed)) {
        for (const [at, item] of fixed.entries())
          visit(
            sides.map((side) => valueAt(side, at)),
            (output) => counterpartOf(item, at, locate(output)),
            top,
          );
      } else if (typeof real === 'string' && typeof fixed === 'string') {
        const plain = (text: string): string => (top === 'data' && isSecret(object) ? decoded(text) : text);
        const textIn = (output: ChartOutput): string | undefined => {
          const found = locate(output);
          return typeof found === 'string' ? plain(found) : undefined;
        };
        const isData = top === 'data' || top === 'stringData';
        fields.push({ text: plain(real), textIn, isData, ...partsOf(plain(real), plain(fixed)) });
      }
    }
    visit([object, others[index], standIn], find);
  }
  return fields;
}

function partsOf(real: string, withWords: string): Pick<Field, 'frame' | 'parts'> {
  const fixed = new Set(wordsOf(real));
  const { frame, words } = framed(withWords, (word) => !fixed.has(word));
  const drawn = partsBetween(real, frame);
  return { frame, parts: words.map((standIn, index) => ({ standIn, drawn: drawn?.[index], isNew: false })) };
}

function framed(text: string, isRandom: (word: string) => boolean): Framed {
  const found = [...text.matchAll(WORD)].filter(([word]) => isRandom(word));
  const starts = [0, ...found.map(({ 0: word, index }) => index + word.length)];
  return { frame: starts.map((start, at) => text.slice(start, found[at]?.index)), words: found.map(([word]) => word) };
}

function objectsOf({ objects, hooks }: ChartOutput): KubeObject[] {
  return [...objects, ...hooks];
}

function wordsOf(text = ''): string[] {
  return text.match(WORD) ?? [];
}

function decoded(base64: string): string {
  return Buffer.from(base64, 'base64').toString();
}
