import type { ReactNode } from 'react';

/** The id, with its type set back so that the name stands out. */
export function UnitName({ id }: { id: string }): ReactNode {
  const nameStart = id.indexOf('/') + 1;
  return (
    <span className="unit-name">
      <span>{id.slice(0, nameStart)}</span>
      {id.slice(nameStart)}
    </span>
  );
}
