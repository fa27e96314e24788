const QUANTITY = /^([+-]?[\d.]+(?:[eE][+-]?\d+)?)([numkKMGTPE]?)(i?)$/;

/** Near enough to compare. The server has already put it in canonical form. */
export function amountOf(quantity: string): number {
  const [, number, prefix = '', binary] = QUANTITY.exec(quantity) ?? [];
  const power = prefix ? 'num KMGTPE'.indexOf(prefix.replace('k', 'K')) - 3 : 0;
  return Number((Number(number) * (binary ? 1024 : 1000) ** power).toPrecision(15));
}
