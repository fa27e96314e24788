import type { Option } from 'commander';
import { flag } from '../options.ts';

export function unitOption(): Option {
  const description = 'only this unit, such as tenant/payments; repeat for more';
  return flag('--unit <id>', description).argParser((id, earlier: string[] | undefined) => [...(earlier ?? []), id]);
}

export function outputOption(fallback: 'text' | 'yaml', ...others: string[]): Option {
  return flag('-o, --output <format>', 'what to print')
    .choices([fallback, 'json', ...others])
    .default(fallback);
}
