import { type KeyObject, verify } from 'node:crypto';
import { refuse, type Reply } from '../routes.ts';

export type Permission = 'contents' | 'pull_requests' | 'statuses' | 'checks';
export type Permissions = Partial<Record<Permission, 'read' | 'write'>>;

export interface Token {
  login: string;
  /** A classic token has scopes. The other two have permissions. */
  kind: 'classic' | 'fine-grained' | 'installation';
  scopes?: string[];
  permissions?: Permissions;
  expiresAt?: number;
}

/** What the manual asks for. */
export const PERMISSIONS: Permissions = {
  contents: 'write',
  pull_requests: 'write',
  statuses: 'write',
  checks: 'read',
};

/** The first match counts. All else needs only the metadata, which every token may read. */
const NEEDED: [RegExp, Permission][] = [
  [/\/merge$|\/git\/|\/activity$/, 'contents'],
  [/\/pulls\b|\/issues\//, 'pull_requests'],
  [/\/statuses\b/, 'statuses'],
  [/\/check-runs$/, 'checks'],
];

/** Undefined if the token may do this on a private repository. `canWrite` tells of its user's role. */
export function refusalOf(token: Token, canWrite: boolean, path: string, writes: boolean): Reply | undefined {
  const permission = NEEDED.find(([pattern]) => pattern.test(path))?.[1];
  if (token.kind === 'classic')
    return token.scopes?.includes('repo') && (canWrite || !writes) ? undefined : refuse(404, 'Not Found');
  const isPersonal = token.kind === 'fine-grained';
  const level = permission && token.permissions?.[permission];
  const allowed = writes ? level === 'write' && (canWrite || !isPersonal) : level !== undefined;
  if (!permission || (allowed && !(isPersonal && permission === 'checks'))) return undefined;
  return refuse(403, `Resource not accessible by ${isPersonal ? 'personal access token' : 'integration'}`);
}

export function isJwtOf(appId: string, key: KeyObject, jwt: string): boolean {
  const [header, payload = '', signature] = jwt.split('.');
  if (!signature || !verify('sha256', Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, 'base64url')))
    return false;
  const { iss, exp } = JSON.parse(Buffer.from(payload, 'base64url').toString()) as { iss: unknown; exp: number };
  return String(iss) === appId && exp * 1000 > Date.now() && exp * 1000 <= Date.now() + 600_000;
}
