import { type Page, pageAt, pageHash } from '@tenantry/api';
import { useEffect, useState } from 'react';

export interface Address {
  /** Undefined when the address names none. */
  page: Page | undefined;
  /** The page that was shown before it. */
  cameFrom: Page | undefined;
  /** How often the page has changed. */
  moves: number;
  /** The address of this instance's units, with the filter that it last had. */
  fleetHash: string;
}

/** The function changes the address and adds nothing to the history. */
export function useAddress(): [Address, (hash: string) => void] {
  const [address, setAddress] = useState(() => {
    const page = pageAt(location.hash);
    return moved({ page, cameFrom: undefined, moves: 0, fleetHash: pageHash({ name: 'fleet' }) }, location.hash);
  });

  useEffect(() => {
    const follow = (): void => setAddress((last) => moved(last, location.hash));
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);

  function replace(hash: string): void {
    setAddress((last) => moved(last, hash));
    history.replaceState(null, '', hash);
  }
  return [address, replace];
}

function moved(last: Address, hash: string): Address {
  const page = pageAt(hash);
  const unfiltered = pageHash({ name: 'fleet', instance: page?.instance });
  const remembered = pageAt(last.fleetHash)?.instance === page?.instance ? last.fleetHash : unfiltered;
  const fleetHash = page?.name === 'fleet' ? hash || unfiltered : remembered;
  const isSamePage = (page && pageHash(page)) === (last.page && pageHash(last.page));
  return isSamePage ? { ...last, fleetHash } : { page, cameFrom: last.page, moves: last.moves + 1, fleetHash };
}
