import { BlockList, isIP } from 'node:net';
import { UsageError } from '@tenantry/model';

/** Tells whether an address is in one of the ranges. An IPv4 address counts in its IPv6 form too. */
export function rangesOf(ranges: readonly string[]): (address: string) => boolean {
  const list = new BlockList();
  for (const range of ranges) {
    const [, address = '', bits] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(range) ?? [];
    const most = isIP(address) === 4 ? 32 : 128;
    if (!isIP(address) || Number(bits) > most)
      throw new UsageError(`--trusted-proxy takes addresses and ranges such as 10.0.0.0/24, not "${range}"`);
    if (Number(bits) === 0)
      throw new UsageError(`--trusted-proxy ${range} would let anyone in; name the proxy's range`);
    list.addSubnet(address, Number(bits ?? most), familyOf(address));
  }
  return (address) => isIP(address) !== 0 && list.check(address, familyOf(address));
}

/** Takes a name, an address, or an IPv6 address in brackets. No one else's DNS has a say in these. */
export function isLoopback(host: string): boolean {
  return /^(?:.+\.)?localhost$/i.test(host) || rangesOf(['127.0.0.0/8', '::1'])(host.replace(/^\[(.*)\]$/, '$1'));
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 4 ? 'ipv4' : 'ipv6';
}
