import type { IncomingHttpHeaders } from 'node:http';
import type { Session } from '@tenantry/api';
import { UsageError } from '@tenantry/model';
import { subnetOf } from '@tenantry/net';
import { Refusal } from './refusal.ts';
import type { Revocations } from './revocations.ts';
import { DashboardToken, SESSION_SECONDS } from './token.ts';

const WHAT_TO_SET = 'set TENANTRY_DASHBOARD_TOKEN, or --trusted-proxy with --proxy-user-header';
const HEADER_NAME = /^[\w-]+$/;
const MARKS_OF_PROXIES = ['forwarded', 'via', 'x-forwarded-for', 'x-forwarded-host', 'x-forwarded-proto', 'x-real-ip'];

export interface AccessOptions {
  listen?: { host: string };
  /** Where people reach the dashboard. `pageUrl` makes links from it. */
  publicUrl?: string;
  dashboardToken?: string;
  /** Addresses and ranges, with commas. */
  trustedProxy?: string;
  proxyUserHeader?: string;
  /** Without it, all who are let in see everything. */
  proxyGroupsHeader?: string;
  /** With commas. */
  proxyAdminGroups?: string;
}

export interface Visitor extends Omit<Session, 'tenants'> {
  /** Set for someone who sees only the tenants of these groups. */
  groups?: readonly string[];
}

/** The sessions that have signed out. It throws a Refusal until they are known. */
export type SignedOut = () => Pick<Revocations, 'has' | 'revoke'>;

interface Visit {
  headers: IncomingHttpHeaders;
  /** Of the connection, whatever the headers say. */
  socket: { remoteAddress?: string | undefined };
}

/** Decides who may read the API. Once a token or a proxy is set up, loopback gets no exception: a proxy may be there. */
export class Gate {
  /** Why nobody is let in, if that is so. */
  readonly closed: string | undefined;
  readonly #token: DashboardToken | undefined;
  readonly #proxy: { header: string; isAt: (address: string) => boolean } | undefined;
  readonly #groups: { header: string; admins: readonly string[] } | undefined;

  constructor(options: AccessOptions) {
    const { listen, publicUrl, dashboardToken, trustedProxy, proxyUserHeader: header } = options;
    if ((trustedProxy === undefined) !== (header === undefined))
      throw new UsageError('--trusted-proxy and --proxy-user-header go together; give both or neither');
    if (header !== undefined && !HEADER_NAME.test(header))
      throw new UsageError('--proxy-user-header must be the name of a header, such as X-Forwarded-User');
    this.#groups = groupSettingsOf(options);
    if (dashboardToken !== undefined) this.#token = new DashboardToken(dashboardToken);
    if (trustedProxy !== undefined && header !== undefined)
      this.#proxy = { header: header.toLowerCase(), isAt: rangesOf(trustedProxy.trim().split(/\s*,\s*/)) };

    if (this.#token ?? this.#proxy) return;
    if (!listen || !isLoopback(listen.host)) this.closed = `--listen is not a loopback address, so ${WHAT_TO_SET}`;
    else if (publicUrl && !isLoopback(new URL(publicUrl).hostname))
      this.closed = `--public-url says that others can reach the dashboard, so ${WHAT_TO_SET}`;
  }

  /** Throws a Refusal otherwise. */
  admit({ headers, socket }: Visit, signedOut: SignedOut): Visitor {
    refuseOtherSites(headers);
    if (!this.#token && !this.#proxy) return this.#admitLocally(headers);

    const user = this.#proxy?.isAt(socket.remoteAddress ?? '') ? headers[this.#proxy.header] : undefined;
    if (typeof user === 'string' && user.trim() !== '') return { via: 'proxy', user, groups: this.#groupsIn(headers) };
    if (!this.#token) {
      const peer = socket.remoteAddress ?? 'its address';
      throw new Refusal(
        'forbidden',
        `open the dashboard through its proxy: this request lacks the header of --proxy-user-header, or ${peer} is not in --trusted-proxy`,
      );
    }
    const bearer = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (bearer !== undefined && this.#token.matches(bearer)) return { via: 'token' };
    if (this.#sessionsOf(headers, signedOut).length > 0) return { via: 'cookie' };
    throw new Refusal('sign-in', 'sign in with the value of TENANTRY_DASHBOARD_TOKEN, or send it as a Bearer token');
  }

  /** For the routes that need no sign-in: whether the proxy passes this on for someone who may not see everything. */
  isFromTeam({ headers, socket }: Visit): boolean {
    if (!this.#groups || !this.#proxy?.isAt(socket.remoteAddress ?? '')) return false;
    const isPassedOn = [this.#proxy.header, ...MARKS_OF_PROXIES].some((name) => name in headers);
    return isPassedOn && this.#groupsIn(headers) !== undefined;
  }

  /** Gives the cookie to set. */
  signIn(token: string, headers: IncomingHttpHeaders): string {
    refuseOtherSites(headers);
    if (!this.#token) throw new Refusal('forbidden', 'TENANTRY_DASHBOARD_TOKEN is not set, so no token signs in');
    if (!this.#token.matches(token.trim())) throw new Refusal('sign-in', 'that is not the token');
    const secure = headers.origin?.startsWith('https:') === true || headers['x-forwarded-proto'] === 'https';
    return this.#token.newSession({ secure });
  }

  /** Ends the sessions themselves, as a copy of the cookie outlives the browser's. */
  async signOut(headers: IncomingHttpHeaders, signedOut: SignedOut): Promise<void> {
    await Promise.all(this.#sessionsOf(headers, signedOut).map((id) => signedOut().revoke(id, SESSION_SECONDS)));
  }

  /** No header means no group, and never all. */
  #groupsIn(headers: IncomingHttpHeaders): Visitor['groups'] {
    if (!this.#groups) return undefined;
    const { header, admins } = this.#groups;
    // Node reads a header as Latin-1, and proxies write UTF-8.
    const groups = listIn(Buffer.from(String(headers[header] ?? ''), 'latin1').toString());
    return groups.some((group) => admins.includes(group)) ? undefined : groups;
  }

  #sessionsOf({ cookie }: IncomingHttpHeaders, signedOut: SignedOut): string[] {
    return this.#token?.sessionsIn(cookie).filter((id) => !signedOut().has(id)) ?? [];
  }

  #admitLocally(headers: IncomingHttpHeaders): Visitor {
    if (this.closed) throw new Refusal('forbidden', this.closed);
    if (MARKS_OF_PROXIES.some((name) => name in headers))
      throw new Refusal('forbidden', `this request came through a proxy, so ${WHAT_TO_SET}`);
    // A web page can point its own name at 127.0.0.1, but it cannot choose this header.
    if (!isLoopback(headers.host?.replace(/:\d+$/, '') ?? ''))
      throw new Refusal('forbidden', `open the dashboard as localhost, or ${WHAT_TO_SET}`);
    return { via: 'loopback' };
  }
}

function groupSettingsOf(options: AccessOptions): { header: string; admins: string[] } | undefined {
  const { trustedProxy, proxyGroupsHeader: header, proxyAdminGroups: admins } = options;
  if (header === undefined && admins === undefined) return undefined;
  if (header === undefined) throw new UsageError('--proxy-admin-groups needs --proxy-groups-header');
  if (trustedProxy === undefined)
    throw new UsageError('--proxy-groups-header needs --trusted-proxy and --proxy-user-header');
  if (!HEADER_NAME.test(header))
    throw new UsageError('--proxy-groups-header must be the name of a header, such as X-Forwarded-Groups');
  return { header: header.toLowerCase(), admins: listIn(admins ?? '') };
}

function listIn(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || []);
}

/** Without CORS they could read no answer, but they could still cause work and hold event streams. */
function refuseOtherSites(headers: IncomingHttpHeaders): void {
  const isForeign = ['cross-site', 'same-site'].includes(String(headers['sec-fetch-site']));
  if (isForeign && headers['sec-fetch-dest'] !== 'document')
    throw new Refusal('forbidden', 'the API does not answer the pages of other sites');
}

/** Tells whether an address is in one of the ranges. */
function rangesOf(ranges: readonly string[]): (address: string) => boolean {
  const subnets = ranges.map((range) => {
    const [, network = '', bits] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(range) ?? [];
    const subnet = subnetOf(network, bits === undefined ? undefined : Number(bits));
    if (!subnet) throw new UsageError(`--trusted-proxy takes addresses and ranges such as 10.0.0.0/24, not "${range}"`);
    if (Number(bits) === 0)
      throw new UsageError(`--trusted-proxy ${range} would let anyone in; name the proxy's range`);
    return subnet;
  });
  return (address) => subnets.some((holds) => holds(address));
}

/** Takes a name, an address, or an IPv6 address in brackets. No one else's DNS has a say in these. */
function isLoopback(host: string): boolean {
  return /^(?:.+\.)?localhost$/i.test(host) || rangesOf(['127.0.0.0/8', '::1'])(host.replace(/^\[(.*)\]$/, '$1'));
}
