import { digestOf, ROLLOUTS_FILE } from '@tenantry/model';

export const STATUS_README = 'README.md';

const UNIT_FILE = /^(tenant|manifests|release|play|watch|source)\/.*\.yaml$/s;

/** `%` marks an escape. Git or some file system refuses or ignores each of the others. */
const UNSAFE_CHARACTER = /[%\\:*?"<>|\p{Cc}\p{Cf}\p{Cs}]/gu;

/** `.`, `..`, the spellings of `.git`, and a name that another unit's file could have. */
const UNSAFE_DIRECTORY = /[. ]$|^\.git$|^git~\d+$|\.yaml$/i;

/** File systems allow 255 bytes. */
const LONGEST_NAME_BYTES = 250;

/** Whether Tenantry writes this path of the status branch. Other files there are left alone. */
export function isStatusFile(path: string): boolean {
  return path === STATUS_README || path === ROLLOUTS_FILE || UNIT_FILE.test(path);
}

/** `<unit id>.yaml`, with percent escapes wherever that would be unsafe or could meet another unit's path. */
export function statusPathOf(unitId: string): string {
  const names = unitId.split('/').map((name) => name.replace(UNSAFE_CHARACTER, percentEscape));
  const safeNames = names.map((name, index) => (index < names.length - 1 ? directoryName(name) : name));
  return `${safeNames.map(shortened).join('/')}.yaml`;
}

function directoryName(name: string): string {
  if (name === '') return '%';
  return UNSAFE_DIRECTORY.test(name) ? name.replace(/[. ~]/g, percentEscape) : name;
}

function shortened(name: string): string {
  if (Buffer.byteLength(name) <= LONGEST_NAME_BYTES) return name;
  return `${Array.from(name).slice(0, 50).join('')}%-${digestOf(name)}`;
}

function percentEscape(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return hex.length <= 2 ? `%${hex.padStart(2, '0')}` : `%u${hex.padStart(6, '0')}`;
}
