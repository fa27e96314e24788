import * as z from 'zod';
import { form } from '../validate.ts';

const NAME_RULE = 'must be a name of lower-case letters, digits, "-" and ".", with a letter or digit at each end';

export const DNS_NAME = /^[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*$/;

export function isDnsName(text: string): boolean {
  return text.length <= 253 && DNS_NAME.test(text);
}

export const objectName = z.string().refine(isDnsName, NAME_RULE).meta(form(DNS_NAME, NAME_RULE));
