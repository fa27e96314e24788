import { NotOfferedError } from './errors.ts';
import { isWhole } from './pack.ts';
import type { Download } from './transport.ts';

// isomorphic-git's own fetch lists every ref, wants one commit, takes no filter, and moves refs before the pack is saved.
// So this one exchange of gitprotocol-v2(5), or of gitprotocol-pack(5) for an older server, is made here.

/** Without `thin-pack`, a server leaves nothing out of a shallow fetch but what the wanted commits' parents hold. */
const OPTIONS = ['thin-pack', 'ofs-delta', 'no-progress'];
const FLUSH = '0000';
const DELIMITER = '0001';
const PACK_BAND = 1;
const ERROR_BAND = 3;

export interface Features {
  readonly version2: boolean;
  readonly shallow: boolean;
  readonly filter: boolean;
}

export function featuresIn(greeting: Buffer): Features {
  const version2 = offersVersion2(greeting);
  const words = (version2 ? /fetch=(.*)/ : /\0(.*)/).exec(greeting.toString('latin1', 0, 4096))?.[1]?.split(' ') ?? [];
  return { version2, shallow: words.includes('shallow'), filter: words.includes('filter') };
}

export function packRequest({ wanted, held, depth, filter }: Download, features: Features): Buffer {
  const filters = features.filter && filter ? [`filter ${filter}`] : [];
  const cuts = features.shallow && depth ? [...held.map((oid) => `shallow ${oid}`), `deepen ${depth}`] : [];
  const [first, ...wants] = [...wanted.map((oid) => `want ${oid}`), ...cuts, ...filters];
  const haves = lines([...held.map((oid) => `have ${oid}`), 'done']);
  if (features.version2) {
    return Buffer.from(
      lines(['command=fetch']) + DELIMITER + lines([...OPTIONS, first ?? '', ...wants]) + haves + FLUSH,
    );
  }
  const capabilities = ['multi_ack_detailed', 'side-band-64k', ...OPTIONS, ...filters.map(() => 'filter')];
  return Buffer.from(lines([[first, ...capabilities].join(' '), ...wants]) + FLUSH + haves);
}

/** The pack in an answer, once its checksum has shown it to be whole. It overwrites the answer, to spare a copy. */
export function packIn(answer: Buffer): Buffer {
  // A server that refuses a wanted id may also just hang up.
  if (answer.length === 0) throw new NotOfferedError('the server sent no pack');
  let length = 0;
  for (const packet of packetsIn(answer)) {
    if (packet[0] === PACK_BAND) length += packet.copy(answer, length, 1);
    else if (packet[0] === ERROR_BAND) throw new Error(packet.toString('utf8', 1).trim());
    else if (packet.toString('latin1', 0, 4) === 'ERR ') {
      const reason = packet.toString('utf8', 4).trim();
      throw /not our ref|not valid/.test(reason) ? new NotOfferedError(reason) : new Error(reason);
    }
  }
  const pack = answer.subarray(0, length);
  if (!isWhole(pack)) throw new Error('the pack arrived incomplete');
  return pack;
}

export function endsWithFlush(answer: Buffer): boolean {
  return answer.subarray(-FLUSH.length).toString('latin1') === FLUSH;
}

/** Some servers name the service first. An answer of an older version lists refs instead. */
export function offersVersion2(greeting: Buffer): boolean {
  return /^(?:001e# service=git-upload-pack\n0000)?000[de]version 2/.test(greeting.toString('latin1', 0, 64));
}

function lines(texts: readonly string[]): string {
  return texts.map((text) => `${(text.length + 5).toString(16).padStart(4, '0')}${text}\n`).join('');
}

function* packetsIn(answer: Buffer): Generator<Buffer> {
  for (let start = 0; start < answer.length;) {
    const length = parseInt(answer.toString('latin1', start, start + 4), 16);
    if (length > 4) yield answer.subarray(start + 4, start + length);
    start += length > 4 ? length : 4;
  }
}
