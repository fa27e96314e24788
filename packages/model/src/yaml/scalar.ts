export type ScalarValue = null | boolean | number | bigint | string;

const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NULL = /^(?:|~|null|Null|NULL)$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const FRACTION = /^\.\d+(?:_\d+)*(?:e[-+]?\d+(?:_\d+)*)?$/i;

/** No number that a program can use is longer, and the work of reading one grows faster than its length. */
export const LONGEST_NUMBER = 4096;

/** What kubectl makes of an unquoted scalar: YAML 1.1 with Go's numbers. `.inf` and `.nan` give NaN. */
export function resolvePlain(text: string): ScalarValue {
  if (text.length > LONGEST_NUMBER) return text;
  if (text.length <= 5) {
    if (TRUE.test(text)) return true;
    if (FALSE.test(text)) return false;
    if (NULL.test(text)) return null;
    if (NOT_FINITE.test(text)) return NaN;
  }
  const integer = integerOf(text);
  if (integer !== undefined) return narrow(integer);
  const float = floatOf(text);
  if (float === undefined) return text;
  // Too long for 64 bits. Rounding it is left to the server.
  if (/^-?[1-9]\d*$/.test(text)) return narrow(BigInt(text));
  // JSON prints these without an exponent, and so they are integers to whoever reads it.
  return Number.isInteger(float) && Math.abs(float) < 1e21 ? narrow(BigInt(String(float))) : float;
}

/** The text that kubectl makes of an unquoted key, or undefined if it refuses the key. */
export function resolvePlainKey(text: string): string | undefined {
  const value = resolvePlain(text);
  if (value === null || Number.isNaN(value)) return undefined;
  if (typeof value === 'string' || typeof value === 'boolean') return String(value);
  const integer = integerOf(text);
  if (integer !== undefined) return integer < 2n ** 63n ? String(integer) : undefined;
  return formatFloat32(Math.fround(floatOf(text) ?? 0));
}

function integerOf(text: string): bigint | undefined {
  if (!/^[-+\d]/.test(text)) return undefined;
  const [, sign, digits] = INTEGER.exec(text.replaceAll('_', '').replace(/^0b([-+])(?=[01]+$)/, '$10b')) ?? [];
  if (digits === undefined) return undefined;
  const size = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  if (sign === '-') return size <= 2n ** 63n ? -size : undefined;
  return size < 2n ** (sign ? 63n : 64n) ? size : undefined;
}

function floatOf(text: string): number | undefined {
  if (!/^[-+\d]/.test(text) && !FRACTION.test(text)) return undefined;
  const bare = text.replaceAll('_', '');
  return FLOAT.test(bare) && Number.isFinite(Number(bare)) ? Number(bare) : undefined;
}

export function narrow(integer: bigint): number | bigint {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}

/** Go's `%g` with the fewest digits that single precision tells apart. */
function formatFloat32(value: number): string {
  if (!Number.isFinite(value)) return value > 0 ? '.inf' : '-.inf';
  if (Object.is(value, -0)) return '-0';
  let decimals = 0;
  while (Math.fround(Number(value.toExponential(decimals))) !== value) decimals++;
  const shortest = value.toExponential(decimals);
  const exponent = Number(shortest.split('e')[1]);
  return exponent < -4 || exponent >= 6 ? shortest.replace(/(?<=e[-+])\d$/, '0$&') : String(Number(shortest));
}
