import type { ReactNode } from 'react';
import { Icon } from '../parts/icon.tsx';
import { ForgeLink } from '../parts/links.tsx';

export function Origin({ repository, branch }: { repository: string; branch: string | undefined }): ReactNode {
  return (
    <>
      <span>
        <Icon name="repository" />
        <ForgeLink url={repository}>{repository.replace(/^https?:\/\/|\.git$/g, '')}</ForgeLink>
      </span>
      <span>
        <Icon name="branch" />
        {branch}
      </span>
    </>
  );
}
