import { isIP } from 'node:net';
import { subnetOf } from './subnet.ts';

type Rule = (host: string, port: string) => boolean;

/** Reads NO_PROXY as Go does, and tells which URLs go direct. Loopback always does. */
export function parseNoProxy(list: string): (url: URL) => boolean {
  const rules = `localhost,127.0.0.0/8,::1,${list}`
    .toLowerCase()
    .split(/[\s,]+/)
    .filter((entry) => entry !== '')
    .map(parseRule);
  return (url) => {
    const host = url.hostname.replace(/^\[|\]$|\.$/g, '');
    const port = url.port || (url.protocol === 'https:' ? '443' : '80');
    return rules.some((rule) => rule(host, port));
  };
}

function parseRule(entry: string): Rule {
  if (entry === '*') return () => true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return subnetOf(network, Number(bits)) ?? (() => false);

  const [, name = entry, onlyPort] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  const rule: Rule = subnetOf(name) ?? domainRule(name);
  return (host, port) => (onlyPort === undefined || onlyPort === port) && rule(host, port);
}

/** `example.org` covers itself and its subdomains; `.example.org` and `*.example.org` only the subdomains. */
function domainRule(name: string): Rule {
  const domain = name.replace(/^\*(?=\.)|\.$/g, '');
  const suffix = domain.startsWith('.') ? domain : `.${domain}`;
  return (host) => !isIP(host) && (host === domain || host.endsWith(suffix));
}
