import * as z from 'zod';

/** In milliseconds since 1970. */
export const Time = z.iso.datetime({ offset: true }).transform(Date.parse);

/** Empty where the forge gives null, or nothing. */
export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? '');
