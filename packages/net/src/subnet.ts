import { BlockList, isIP } from 'node:net';

/** Tells whether an address is in the range, an IPv4 one also in its IPv6 form. Undefined if that is no range. */
export function subnetOf(network: string, bits?: number): ((address: string) => boolean) | undefined {
  const width = isIP(network) === 4 ? 32 : 128;
  if (!isIP(network) || (bits ?? 0) > width) return undefined;
  const range = new BlockList();
  range.addSubnet(network, bits ?? width, familyOf(network));
  return (address) => isIP(address) !== 0 && range.check(address, familyOf(address));
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 4 ? 'ipv4' : 'ipv6';
}
