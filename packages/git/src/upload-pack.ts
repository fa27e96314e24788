import { createHash } from 'node:crypto';
import { NotOfferedError } from './errors.ts';

// isomorphic-git's own fetch lists every ref, offers a single tip as held, and moves refs before the pack is saved.
// So this one exchange of gitprotocol-pack(5) is made here, in the version that every server speaks.

const CAPABILITIES = 'multi_ack_detailed side-band-64k ofs-delta no-progress';
const FLUSH = '0000';
const PACK_BAND = 1;
const ERROR_BAND = 3;
const CHECKSUM_BYTES = 20;

export function packRequest(wanted: readonly string[], held: readonly string[]): Buffer {
  const wants = [...new Set(wanted)].map((oid, index) => line(`want ${oid}${index === 0 ? ` ${CAPABILITIES}` : ''}`));
  const haves = held.map((oid) => line(`have ${oid}`));
  return Buffer.from([...wants, FLUSH, ...haves, line('done')].join(''));
}

/** The pack in an answer, once its checksum has shown it to be whole. */
export function packIn(answer: Buffer): { readonly pack: Buffer; readonly checksum: string } {
  // A server that refuses a wanted id may also just hang up.
  if (answer.length === 0) throw new NotOfferedError('the server sent no pack');
  const parts: Buffer[] = [];
  for (const packet of packetsIn(answer)) {
    if (packet[0] === PACK_BAND) parts.push(packet.subarray(1));
    else if (packet[0] === ERROR_BAND) throw new Error(packet.toString('utf8', 1).trim());
    else if (packet.toString('latin1', 0, 4) === 'ERR ') {
      const reason = packet.toString('utf8', 4).trim();
      throw /not our ref|not valid/.test(reason) ? new NotOfferedError(reason) : new Error(reason);
    }
  }
  const pack = Buffer.concat(parts);
  const checksum = createHash('sha1').update(pack.subarray(0, -CHECKSUM_BYTES)).digest('hex');
  if (checksum !== pack.subarray(-CHECKSUM_BYTES).toString('hex')) throw new Error('the pack arrived incomplete');
  return { pack, checksum };
}

export function endsWithFlush(answer: Buffer): boolean {
  return answer.subarray(-FLUSH.length).toString('latin1') === FLUSH;
}

/** Some servers name the service first. An answer of an older version lists refs instead. */
export function offersVersion2(greeting: Buffer): boolean {
  return /^(?:001e# service=git-upload-pack\n0000)?000[de]version 2/.test(greeting.toString('latin1', 0, 64));
}

function line(text: string): string {
  return `${(text.length + 5).toString(16).padStart(4, '0')}${text}\n`;
}

function* packetsIn(answer: Buffer): Generator<Buffer> {
  for (let start = 0; start < answer.length;) {
    const length = parseInt(answer.toString('latin1', start, start + 4), 16);
    if (length > 4) yield answer.subarray(start + 4, start + length);
    start += length > 4 ? length : 4;
  }
}
