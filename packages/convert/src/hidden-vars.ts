import { digestOf, type Json } from '@tenantry/model';
import { mapTexts } from './map-texts.ts';

const REFERENCE = /\$\{[^{}"'\\\n]*\}/g;
const NAME = /\bname: .*/g;
const NAMESPACE = new RegExp(`\\bnamespace"?: *["']?(?:[\\w.-]|${REFERENCE.source})+`, 'g');
const DATA = /^data:.*(?:\r?\n(?:[ \t#].*)?$)*/gm;
const SECRET = /^kind: *["']?Secret\b/m;
/** In a checked kustomization. A generator hashes and encodes them, which nothing could undo. */
const LITERALS = /("literals":\[(?:"(?:\\.|[^"\\])*",?)*\])/;
/** It is valid in a name, in a namespace and as base64. */
const STAND_IN = /var0[\da-f]{12}/g;

/** A build refuses `${…}` in a namespace, a Secret's data and some names, though each is valid once its vars are in. */
export class HiddenVars {
  readonly #references = new Map<string, string>();

  hide(text: string): string {
    return text
      .split(LITERALS)
      .map((part, index) => (index % 2 === 0 ? this.#hide(part) : part))
      .join('');
  }

  show<Value extends Json>(value: Value): Value {
    return mapTexts(value, (text) => text.replace(STAND_IN, (word) => this.#references.get(word) ?? word));
  }

  #hide(text: string): string {
    const hide = (part: string, only = /./): string =>
      part.replace(REFERENCE, (reference) => (only.test(reference) ? this.#standInFor(reference) : reference));
    // Any other name stays, as kustomize must find it under whatever key refers to it.
    const hidden = text.replace(NAME, (part) => hide(part, /[/%]/)).replace(NAMESPACE, (part) => hide(part));
    return SECRET.test(text) ? hidden.replace(DATA, (part) => hide(part)) : hidden;
  }

  #standInFor(reference: string): string {
    const word = `var0${digestOf(reference).slice(-12)}`;
    this.#references.set(word, reference);
    return word;
  }
}
