import { pageHash, type Place, type Revision } from '@tenantry/api';
import { type ReactNode, useContext } from 'react';
import { InstanceName } from '../data/instance.ts';

/** Any address but an http(s) one gives plain text. */
export function ForgeLink({ url, children }: { url: string | undefined; children: ReactNode }): ReactNode {
  if (url === undefined || !/^https?:\/\//i.test(url)) return <span>{children}</span>;
  return (
    <a href={url} rel="noreferrer">
      {children}
    </a>
  );
}

export function CommitLink({ revision: { commit, url } }: { revision: Revision }): ReactNode {
  return (
    <ForgeLink url={url}>
      <code title={commit}>{shortCommit(commit)}</code>
    </ForgeLink>
  );
}

export function PlaceLink({ place: { file, line, url } }: { place: Place }): ReactNode {
  return (
    <ForgeLink url={url}>
      <code>
        {file}:{line}
      </code>
    </ForgeLink>
  );
}

export function UnitLink({ id }: { id: string }): ReactNode {
  const instance = useContext(InstanceName);
  return <a href={pageHash({ name: 'unit', id, instance })}>{id}</a>;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}
