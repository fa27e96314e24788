import type { SourceLocation, ValuePath } from '@tenantry/model';
import type { Findings, Origin } from './findings.ts';

/** A chart repository's URL as a Release may have it: with no login, and no slash at its end. */
export function repoOf(findings: Findings, origin: Origin, place: ValuePath | SourceLocation, url: string): string {
  const bare = url.replace(/(?<=\/\/)[^/]*@/, '');
  if (bare !== url)
    findings.note(origin, place, 'the login in this URL was left out; put it in TENANTRY_REGISTRY_CONFIG');
  return bare.replace(/\/+$/, '');
}

/** For a URL that ends in the chart's name. */
export function chartAt(url: string, version: string): { repo: string; name: string; version: string } {
  const split = url.lastIndexOf('/');
  return { repo: url.slice(0, split), name: url.slice(split + 1), version };
}
