import type { SourceLocation } from './diagnostic.ts';

export interface AnsibleNeed {
  type: 'collection' | 'library';
  name: string;
  at: SourceLocation;
  required?: string;
}
