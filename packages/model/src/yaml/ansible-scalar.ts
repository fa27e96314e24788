import { LONGEST_NUMBER, narrow, type ScalarValue } from './scalar.ts';

const TRUE = /^(?:yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NULL = /^(?:|~|null|Null|NULL)$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const INTEGER = /^[-+]?(?:0b_*[01][01_]*|0[0-7_]*|0x_*[\da-fA-F][\da-fA-F_]*|[1-9][\d_]*)$/;
const FLOAT = /^(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?$/;
const BASE_60 = /^[-+]?(?:[1-9][\d_]*(?::[0-5]?\d)+|\d[\d_]*(?::[0-5]?\d)+\.[\d_]*)$/;

/** What Ansible makes of an unquoted scalar: YAML 1.1 as PyYAML reads it. A date stays text, and `.inf` gives NaN. */
export function resolveAnsiblePlain(text: string): ScalarValue {
  if (text.length > LONGEST_NUMBER) return text;
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  if (NULL.test(text)) return null;
  if (NOT_FINITE.test(text)) return NaN;
  const sign = text.startsWith('-') ? -1 : 1;
  const digits = text.replace(/^[-+]|_/g, '');
  if (INTEGER.test(text)) return narrow(BigInt(sign) * BigInt(digits.replace(/^0(?=\d)/, '0o')));
  if (BASE_60.test(text)) return sign * digits.split(':').reduce((total, part) => total * 60 + Number(part), 0);
  if (!FLOAT.test(text)) return text;
  return Number.isFinite(Number(digits)) ? sign * Number(digits) : NaN;
}
