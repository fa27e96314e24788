import * as z from 'zod';

const DNS_NAME = /^[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*$/;

export function isDnsName(text: string): boolean {
  return text.length <= 253 && DNS_NAME.test(text);
}

export const objectName = z
  .string()
  .refine(isDnsName, 'must be a name of lower-case letters, digits, "-" and ".", with a letter or digit at each end');
