import * as z from 'zod';
import { chart, chartForms } from '../chart/reference.ts';
import { inventory, inventoryForms } from '../play/schema.ts';

export type JsonSchema = z.core.JSONSchema.BaseSchema;

/** What may be written for a validator, in draft-07. `amend` sees each part. */
export function convert(validator: z.ZodType, amend?: (part: JsonSchema, of: unknown) => void): JsonSchema {
  const forms = new Map<unknown, z.ZodType>([
    [chart.in, chartForms],
    [inventory, inventoryForms],
  ]);
  const { $schema, ...schema } = z.toJSONSchema(validator, {
    target: 'draft-07',
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      const written = forms.get(zodSchema);
      if (written) Object.assign(jsonSchema, convert(written));
      if (zodSchema instanceof z.ZodBigInt) jsonSchema.type = 'number';
      amend?.(jsonSchema, zodSchema);
    },
  });
  return schema;
}
